# shellcheck shell=bash
# The commander's variables, for drivers written in bash 4.4 or later:
#
#   source "$COMMANDER_SHELL_KIT"
#   var_set NAME VALUE
#   var_get [-v TARGET] NAME                  prints the value, or puts it in the shell variable TARGET
#   var_wait NAME [VALUE [SECONDS]]           prints the value once it is there; waits 30 s by default
#   var_wait --timeout SECONDS NAME [VALUE]
#   var_incr NAME [BY]                        prints the sum
#   var_del NAME
#
# Each returns 0, 1 if there is no value, or 2 for any other trouble. None starts a process.
# Each call has a connection of its own, so subshells, pipelines and traps cannot mix up replies.
#
#   measure NAME VALUE... [min=N] [max=N] [unit=U]    has the commander judge a value, or a series of them
#   attach FILE [NAME]                        keeps a copy of the file as evidence of the step
#   serve                                     answers a resident driver's calls with the script's functions

var_set() {
    local _var_value
    (($# == 2)) || _var_fail 2 "usage: var_set NAME VALUE" || return
    _var_call SET "$1" "$2"
}

var_get() {
    local _var_value _var_target=
    if (($# == 3)) && [[ $1 == -v ]]; then
        _var_target=$2
        shift 2
    fi
    (($# == 1)) || _var_fail 2 "usage: var_get [-v TARGET] NAME" || return
    _var_call GET "$1" || _var_explain $? "$1" "$1 is not set" || return
    if [[ $_var_target ]]; then
        printf -v "$_var_target" %s "$_var_value"
    else
        printf '%s\n' "$_var_value"
    fi
}

var_wait() {
    local _var_value _var_seconds=30
    if (($# >= 3)) && [[ $1 == --timeout ]]; then
        _var_seconds=$2
        shift 2
    elif (($# == 3)); then
        _var_seconds=$3
        set -- "$1" "$2"
    fi
    (($# == 1 || $# == 2)) || _var_fail 2 "usage: var_wait NAME [VALUE [SECONDS]]" || return
    _var_call AWAIT "$1" "$_var_seconds" "${@:2}" ||
        _var_explain $? "$1" "$1 was not set ${2+"to '$2' "}within $_var_seconds s" || return
    printf '%s\n' "$_var_value"
}

var_incr() {
    local _var_value
    (($# == 1 || $# == 2)) || _var_fail 2 "usage: var_incr NAME [BY]" || return
    _var_call INCRBY "$1" "${2-1}" || return
    printf '%s\n' "$_var_value"
}

var_del() {
    local _var_value
    (($# == 1)) || _var_fail 2 "usage: var_del NAME" || return
    _var_call DEL "$1"
}

# These are in files of their own, so that other scripts do not spend time on reading them.
# A script that already has a function of one of these names keeps it.
declare -F measure >/dev/null || measure() {
    # shellcheck source=drivers/shell/evidence.sh
    source "${BASH_SOURCE[0]%testcommander.sh}evidence.sh"
    _evidence_measure "$@"
}

declare -F attach >/dev/null || attach() {
    # shellcheck source=drivers/shell/evidence.sh
    source "${BASH_SOURCE[0]%testcommander.sh}evidence.sh"
    _evidence_attach "$@"
}

serve() {
    # shellcheck source=drivers/shell/serve.sh
    source "${BASH_SOURCE[0]%testcommander.sh}serve.sh"
    _serve
}

# _var_fail STATUS MESSAGE
_var_fail() {
    printf 'error: %s\n' "$2" >&2
    return "$1"
}

# _var_explain STATUS NAME MESSAGE: after status 1, gives the message and what is known of the cause.
_var_explain() {
    (($1 == 1)) || return "$1"
    if _var_call GET "$2"; then
        _var_fail 1 "$3: it is '$_var_value'"
    elif _var_call EXPLAIN "$2"; then
        _var_fail 1 "$3: $_var_value"
    else
        _var_fail 1 "$3"
    fi
}

# _var_call WORD...: sends one command, and leaves its reply in the caller's _var_value.
_var_call() {
    # Lengths are in bytes, and `set -x` must not copy the token into a log.
    local - LC_ALL=C
    set +x
    local url=${COMMANDER_VARS-} request word status=
    [[ $url ]] || _var_fail 2 "COMMANDER_VARS is not set, so there is no variable service. Run this script as \
a step of a schedule, or start \`commander var serve\` and export the URL that it prints as COMMANDER_VARS." || return
    [[ $url == redis://*:*@*:* ]] ||
        _var_fail 2 "the variable service's URL must have the form redis://default:TOKEN@HOST:PORT" || return
    local credentials=${url%@*} address=${url##*@}
    local host=${address%:*}
    request="AUTH ${credentials##*:}"$'\n'"*$#"$'\r\n'
    for word; do
        request+="\$${#word}"$'\r\n'$word$'\r\n'
    done
    {
        # Unlike printf, echo sends it all with one system call.
        echo -E "${request}QUIT" >&197
        status=0
        _var_read && _var_read || status=$?
    } 197<>"/dev/tcp/${host//[][]/}/${address##*:}" ||
        _var_fail 2 "cannot reach the variable service at $address; has its run ended?" || return
    return "$status"
}

_var_read() {
    local line
    IFS= read -r -u 197 line || line=
    line=${line%$'\r'}
    case $line in
    [+:]*) _var_value=${line:1} ;;
    \$-1) return 1 ;;
    \$*)
        # bash skips NUL bytes and reads on, into the reply to QUIT, so the line end is then out of place.
        IFS= read -r -u 197 -N $((${line:1} + 2)) _var_value && IFS= read -r -u 197 -N 5 line &&
            [[ $line == $'+OK\r\n' ]] ||
            _var_fail 2 "the value holds a NUL byte, which bash cannot; use \`commander var get\`" || return
        _var_value=${_var_value:0:-2}
        ;;
    -*) _var_fail 2 "the variable service refused: ${line#* }" ;;
    *) _var_fail 2 "the variable service closed the connection: its case or run has ended" ;;
    esac
}
