# shellcheck shell=sh disable=SC2034,SC2154 # common.sh and tree.sh come first.
# Runs one step on a host. The commander adds the function `surround`, which sets the step's environment
# and input. Reports travel among the step's own output, behind a mark, and orders come on standard input.

# supervise ROOT MARK CASE-FOLDER FOLDER attached|detached|resident PROGRAM ARGUMENT...
supervise() {
    commander_mark=$2 commander_shell=$$ files=$1/steps/$2 case_folder=$3 folder=$4 helpers='' members=''
    # A driver may signal its whole group, which is ours too. Our helpers inherit this.
    trap '' HUP INT QUIT TERM USR1 USR2
    # Orders wait for this report, so it must not pass through a helper that the driver could stop.
    report begun 5>&2
    commander_mode=$5
    case $commander_mode in
    detached) outlast_link || exit ;;
    resident) open_input || exit ;;
    esac
    shift 5
    # This shell's own remarks, such as "Killed", are not the step's output.
    exec 4<&0 5>&2 2>/dev/null </dev/null
    [ -d "$case_folder" ] || mkdir -p "$case_folder"
    watch <&4 7<&- &
    exec 6>&-
    # By this card hold.sh finds the watcher, so it is written before the driver can stop or kill that.
    started $!
    echo "$! $since $$" >"$files.watcher"
    # The driver must ignore no signal, so it runs in the foreground and they are caught meanwhile.
    trap : HUP INT QUIT TERM USR1 USR2
    read -r commander_began _ </proc/uptime
    (become "$@")
    commander_status=$?
    exec 7<&-
    trap '' HUP INT QUIT TERM USR1 USR2
    look_at_clock
    report lasted $((now - ${commander_began%.*}${commander_began#*.}))
    conclude "$commander_status" "$1"
    wait $!
}

# On both streams, so that the commander knows when it has all that came before.
report() {
    printf '\036%s %s\n' "$commander_mark" "$*"
    printf '\036%s %s\n' "$commander_mark" "$*" >&5
}

# What a detached step leaves running must not die of SIGPIPE when the run ends.
outlast_link() {
    mkfifo "$files.out" "$files.err" || return
    carry <"$files.out" 2>/dev/null &
    helpers=$!
    carry <"$files.err" >&2 2>/dev/null &
    helpers="$helpers $!"
    exec >"$files.out" 2>"$files.err"
}

# A resident driver reads descriptor 7, and the watcher writes its requests to descriptor 6.
open_input() {
    mkfifo "$files.in" || return
    # Opening it for both directions first keeps the other two from blocking.
    # shellcheck disable=SC2094
    exec 8<>"$files.in" 7<"$files.in" 6>"$files.in" 8<&-
}

carry() {
    cat || exec cat >/dev/null
}

become() {
    exec 2>&5 4<&- 5>&-
    [ "$commander_mode" != resident ] || exec <&7 7<&-
    commander_trouble="cannot write in ${files%/*}"
    # Only a failure gets as far as this trap.
    trap 'printf "\036%s unstarted %s\n" "$commander_mark" "$commander_trouble"' EXIT
    read -r commander_driver _ </proc/self/stat
    echo "$commander_driver" >"$files.driver" && true >"$files.note" || exit
    enter || exit
    commander_trouble="the program $1 was not found"
    case $1 in
    */*)
        [ -e "$1" ] || exit
        commander_trouble="cannot start $1: it is not an executable file"
        [ -f "$1" ] || exit
        [ -x "$1" ] || exit
        # A shell would run it as a script that passes.
        commander_trouble="cannot start $1: it is empty"
        [ -s "$1" ] || exit
        ;;
    *) command -v -- "$1" >/dev/null || exit ;;
    esac
    commander_trouble="cannot start $1: it, or its interpreter, cannot be executed"
    exec "$@"
}

enter() {
    commander_trouble="cannot run in the folder $folder"
    cd "$case_folder" || return
    CDPATH='' cd "$folder" || return
    commander_trouble="cannot set its environment or store its input"
    # Inherited, it would turn off every `assert` unseen. The step's own is set next.
    unset PYTHONOPTIMIZE
    surround || return
    export COMMANDER_TREE="$commander_mark"
    unset COMMANDER
}

# conclude STATUS PROGRAM
conclude() {
    # Its second line has the times of this shell's children. In a subshell they would start from nothing.
    command times >"$files.times" && { read -r _ && read -r times; } <"$files.times" && report times "$times"
    [ ! -e "$files.prompted" ] || report prompted
    case $1 in 126 | 127) (enter && check_interpreter "$(command -v -- "$2")") ;; esac
    # If the driver is still the newest process of the machine, it has left nothing running.
    read -r _ _ _ _ newest </proc/loadavg
    [ "$newest" != $(($! + 1)) ] || report alone
    for entry in "$case_folder"/* "$case_folder"/.[!.]* "$case_folder"/..?*; do
        [ -e "$entry" ] || [ -h "$entry" ] || continue
        report files
        break
    done
    note=
    IFS= read -r note <"$files.note"
    report ended "$1" "$note"
}

# A script whose interpreter is missing ends with 126 or 127, as if that were its result.
check_interpreter() {
    IFS= read -r line <"$1"
    [ "${line#'#!'}" != "$line" ] || return
    set -f
    # shellcheck disable=SC2086 # The line is split as the kernel splits it.
    set -- "$1" ${line#'#!'}
    case $2/${3-} in */env/[!-]*) set -- "$1" "$3" ;; esac
    [ -x "$(command -v -- "$2")" ] || report unstarted "cannot start $1: its interpreter $2 was not found"
}

watch() {
    trap '' PIPE
    trap abandon USR1
    read -r watcher _ </proc/self/stat
    helpers="$helpers $watcher" is_ending=
    while read -r order argument; do
        case $order in
        look)
            find_members
            if [ "$members" ]; then report company; else report alone; fi
            ;;
        name) name_members ;;
        end)
            is_ending=yes
            { end_step "$argument" || report left "some processes outlived SIGKILL" && report gone; } &
            ;;
        leave) leave ;;
        folder) [ -d "${case_folder%/*}/$argument" ] || mkdir -p "${case_folder%/*}/$argument" ;;
        input) send_input "$argument" ;;
        close) exec 6>&- ;;
        sync) report synced ;;
        interrupt) interrupt "$argument" ;;
        esac
    done
    abandon
}

# A short line always fits in the pipe. A long one must not keep later orders waiting if the driver does not read.
send_input() {
    if [ ${#1} -lt 1000 ]; then
        printf '%s\n' "$1" >&6
    else
        printf '%s\n' "$1" >&6 &
    fi
}

# interrupt driver|group: our own processes in the group ignore the signal.
interrupt() {
    read -r driver <"$files.driver" && started "$driver" && [ "$parent" = $$ ] || return
    if [ "$1" = group ]; then kill -INT -$$; else kill -INT "$driver"; fi
}

# end_step SECONDS: the order may have overtaken the driver, which makes its note before all else.
end_step() {
    look_at_clock
    limit=$((now + $1 * 100 + 100))
    while [ ! -e "$files.note" ] && [ "$now" -lt "$limit" ]; do
        pause
        look_at_clock
    done
    find_members
    # A driver that has just ended by itself must not pass for one that was stopped.
    read -r driver <"$files.driver" && started "$driver" && [ "$parent" = $$ ] && [ "$state" != Z ] &&
        true >"$files.prompted"
    end_members "$1" || return
    # The driver may have stopped our helpers too. No group has this id unless our shell leads it.
    kill -CONT -$$ || true
}

name_members() {
    find_members
    for member in $members; do
        words=$(tr '\0\n' '  ' <"/proc/${member%:*}/cmdline")
        [ -z "$words" ] || report left "${member%:*}" "$(printf %.2000s "${words% }")"
    done
}

# The commander is gone, or out of reach.
abandon() {
    trap '' USR1
    if [ "$is_ending" ]; then wait; else end_step 5; fi
    # The shell that started us may be stuck in a report that nobody reads.
    read -r _ _ _ parent _ </proc/self/stat
    [ "$parent" != $$ ] || kill -s KILL $$
    leave
}

leave() {
    exec rm -f "$files".*
}
