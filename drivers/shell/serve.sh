# shellcheck shell=bash
# The shell kit's `serve`: answers a resident driver's calls with the script's own functions.
#
# The functions run in the script's shell, so they keep their variables and descriptors between calls.
# Their standard output goes to a relay, which copies it to the log and sends it as the call's value.

_serve() {
    local _serve_requests _serve_answers _serve_output _serve_line _serve_answer _serve_job _serve_errexit=
    local _serve_mark=$'\036'$$.$RANDOM$RANDOM _serve_own_url=${COMMANDER_VARS-} _serve_own_case=${COMMANDER_CASE-}
    local _serve_own_folder=${COMMANDER_CASE_DIR-} _serve_own_trap
    [[ $- != *e* ]] || _serve_errexit=yes
    _serve_own_trap=$(trap -p ERR)
    # The kit's functions are no calls, but a script may have a `measure` or an `attach` of its own.
    local _serve_kit='var_(set|get|wait|incr|del)|serve|command_not_found_handle'
    [[ $(declare -f measure) != *_evidence_measure* ]] || _serve_kit+='|measure'
    [[ $(declare -f attach) != *_evidence_attach* ]] || _serve_kit+='|attach'
    exec {_serve_requests}<&0 {_serve_answers}>&1 </dev/null >&2
    trap '' INT
    set +e
    declare -F command_not_found_handle >/dev/null || _serve_watch_for_missing_commands
    _serve_start_relay
    while IFS= read -r -u "$_serve_requests" _serve_line; do
        _serve_request
        printf '%s%s\n' "$_serve_mark" "$_serve_answer" >&"$_serve_output"
        # A background job keeps the relay that it was started with, so that it adds nothing to later values.
        if [[ ${!-} != "$_serve_job" ]]; then
            _serve_retire_relay
            _serve_start_relay
        fi
    done
    _serve_retire_relay
    eval "$_serve_own_trap"
    export COMMANDER_VARS=$_serve_own_url COMMANDER_CASE=$_serve_own_case COMMANDER_CASE_DIR=$_serve_own_folder
    [[ -z $_serve_errexit ]] || set -e
    if declare -F close >/dev/null; then close; fi
}

# Without `set -e` the function would run on, and might pass. Discarding the message marks a mere trial.
_serve_watch_for_missing_commands() {
    # shellcheck disable=SC2317 # Bash calls it.
    command_not_found_handle() {
        if [[ ${_serve_name-} && -e /dev/fd/2 && ! /dev/fd/2 -ef /dev/null ]]; then
            printf '%smissing %s\n' "$_serve_mark" "${1//$'\n'/ }" >&"$_serve_output"
        fi
        printf '%s\n' "${BASH_SOURCE[1]-$0}: line ${BASH_LINENO[0]}: $1: command not found" >&2
        return 127
    }
}

# The relay is a grandchild, since a function's `wait` would wait for a child for ever.
_serve_start_relay() {
    exec {_serve_output}> >(_serve_relay <&0 >&"$_serve_answers" &)
    wait $! 2>/dev/null
    _serve_job=$!
}

_serve_retire_relay() {
    printf '%sretire\n' "$_serve_mark" >&"$_serve_output"
    exec {_serve_output}>&-
}

# The mark and the answer follow a call's output, which need not end its last line.
_serve_relay() {
    set +x
    local LC_ALL=C line answer value='' missing='' is_secret=''
    exec {_serve_requests}<&- {_serve_answers}>&-
    while IFS= read -r line; do
        if [[ $line != *"$_serve_mark"* ]]; then
            [[ $is_secret ]] || printf '%s\n' "$line" >&2
            value+=$line$'\n'
            continue
        fi
        answer=${line#*"$_serve_mark"} line=${line%%"$_serve_mark"*}
        [[ $is_secret ]] || printf %s "$line" >&2
        value+=$line line=
        [[ $answer != retire ]] || break
        if [[ $answer == secret ]]; then
            is_secret=yes
            continue
        elif [[ $answer == missing\ * ]]; then
            missing=${missing:-"${answer#missing }: command not found"}
            continue
        elif [[ $missing ]]; then
            _serve_quote missing
            answer=${answer%%,*},\"error\":$missing
        fi
        while [[ $value == *$'\n' ]]; do value=${value%$'\n'}; done
        if [[ $value ]]; then
            [[ $value == true || $value == false ]] || _serve_quote value
            answer+=,\"value\":$value
        fi
        printf '{%s}\n' "$answer"
        value='' missing='' is_secret=''
    done
    # The script may have ended in the middle of a line.
    [[ $is_secret ]] || printf %s "$line" >&2
    exec >&2
    while IFS= read -r line; do printf '%s\n' "$line"; done
    printf %s "$line"
}

# _serve_quote VARIABLE: turns its text into a JSON string.
_serve_quote() {
    local text=${!1} character code backslash=\\
    # JSON must be UTF-8.
    local tail=$'[\x80-\xbf]' valid=$'[\x01-\x7f]|[\xc2-\xdf]T|\xe0[\xa0-\xbf]T|[\xe1-\xec\xee\xef]TT'
    valid+=$'|\xed[\x80-\x9f]T|\xf0[\x90-\xbf]TT|[\xf1-\xf3]TTT|\xf4[\x80-\x8f]TT'
    if [[ $text =~ [$'\x80'-$'\xff'] && ! $text =~ ^(${valid//T/$tail})*$ ]]; then
        while [[ $text =~ [$'\x80'-$'\xff'] ]]; do
            character=${BASH_REMATCH[0]}
            printf -v code '\\x%02x' "'$character"
            text=${text//"$character"/"$code"}
        done
    fi
    text=${text//"$backslash"/"$backslash$backslash"}
    text=${text//\"/"$backslash"\"}
    while [[ $text =~ [$'\001'-$'\037'] ]]; do
        character=${BASH_REMATCH[0]}
        printf -v code '\\u%04x' "'$character"
        text=${text//"$character"/"$code"}
    done
    printf -v "$1" '"%s"' "$text"
}

# Performs the request in _serve_line, and leaves the fields of its answer in _serve_answer.
_serve_request() {
    local _serve_id _serve_name _serve_error='' _serve_args=() _serve_named=() _serve_status _serve_interrupted=
    _serve_parse
    [[ $_serve_error ]] || _serve_check
    if [[ -z $_serve_error ]]; then
        _serve_call
        _serve_status=$?
        trap '' INT
        trap - DEBUG ERR
        set +eET
        if [[ $_serve_interrupted ]]; then
            _serve_error="the call was interrupted"
        elif ((_serve_status == 126 || _serve_status == 127)); then
            _serve_error="$_serve_name ran a command that was not found or cannot be executed"
        fi
    fi
    if [[ $_serve_error ]]; then
        LC_ALL=C _serve_quote _serve_error
        _serve_answer=\"id\":$_serve_id,\"error\":$_serve_error
    else
        _serve_answer=\"id\":$_serve_id,\"result\":$_serve_status
    fi
}

# `set -e` would end the driver, and `function || status=$?` would let the function run on past a failure.
# So traps return from one function after another, up to this one.
_serve_call() {
    ((${#_serve_named[@]} == 0)) || local "${_serve_named[@]}"
    if [[ $_serve_errexit ]]; then
        set -E
        trap '_serve_status=$?; [[ ${FUNCNAME[0]} == _serve_request ]] || return $_serve_status' ERR
    fi
    trap '_serve_interrupted=yes; set -T
        trap "[[ \${FUNCNAME[0]} == _serve_request ]] || return 130" DEBUG' INT
    "$_serve_name" "${_serve_args[@]}" >&"$_serve_output" {_serve_requests}<&- {_serve_answers}>&-
}

_serve_check() {
    local assignment source
    if [[ $_serve_name =~ ^(_|($_serve_kit)$) ]] || ! declare -F -- "$_serve_name" >/dev/null; then
        _serve_error="${0##*/} has no function $_serve_name"
        return
    fi
    ((${#_serve_named[@]})) || return 0
    # A misspelt name would otherwise be ignored, and the function would use its default.
    source=$(declare -f -- "$_serve_name")
    for assignment in "${_serve_named[@]}"; do
        assignment=${assignment%%=*}
        [[ $assignment =~ ^[a-zA-Z][a-zA-Z0-9_]*$ && ${source#*$'\n'} =~ [^a-zA-Z0-9_]${assignment}[^a-zA-Z0-9_] ]] ||
            _serve_error="$_serve_name does not use an argument named $assignment"
    done
}

# A request holds only a number, `true`, strings, a list of strings and an object of strings. Split at the quotes,
# it is punctuation and strings in turn.
_serve_parse() {
    # `set -x` must not copy the token into the log.
    local - LC_ALL=C
    set +x
    local line=$_serve_line pieces index text before field='' name='' is_inside='' backslash=\\
    line=${line//"$backslash$backslash"/$'\001'}
    line=${line//"$backslash"\"/$'\002'}
    [[ $line != *'\u0000'* ]] || _serve_error="an argument holds a NUL byte, which bash cannot"
    IFS=\" read -ra pieces <<<"$line"
    for ((index = 1; index < ${#pieces[@]}; index += 2)); do
        before=${pieces[index - 1]} text=${pieces[index]//$'\002'/\"}
        printf -v text %b "${text//$'\001'/"$backslash$backslash"}"
        case $before in
        *']'* | *'}'*) is_inside= ;;
        *:*'['* | *:*'{'*) is_inside=yes ;;
        esac
        if [[ ${pieces[index + 1]} == :* && $is_inside ]]; then
            name=$text
        elif [[ ${pieces[index + 1]} == :* ]]; then
            field=$text
            [[ $field != id ]] || _serve_id=${pieces[index + 1]//[!0-9]/}
            # If the call ends without its value being stored, nothing could mask that value in the log.
            [[ $field != secret ]] || printf '%ssecret\n' "$_serve_mark" >&"$_serve_output"
        else
            case $field in
            call) _serve_name=$text ;;
            args) _serve_args+=("$text") ;;
            named) _serve_named+=("$name=$text") ;;
            case) export COMMANDER_CASE=$text ;;
            step) export COMMANDER_STEP=$text ;;
            dir) export COMMANDER_CASE_DIR=$text ;;
            vars) export COMMANDER_VARS=$text ;;
            esac
        fi
    done
}
