# shellcheck shell=sh disable=SC2034 # The other scripts read what is set here.
# What the scripts that run on a host share. They reach its `sh` on standard input, never as arguments.

# Some hosts export it to end idle logins, and bash would give up every `read` after that time.
unset TMOUT

# started PID: sets `since` to the time at which that process began, which tells it from a later
# process with the same id. Also sets its `state` and its `parent`.
started() {
    since=
    read -r since <"/proc/$1/stat" || return
    # shellcheck disable=SC2086 # The fields after the program's name are plain words.
    set -- ${since##*") "}
    state=$1 parent=$2 since=${20}
}

# is_alive PID START
is_alive() {
    started "$1" && [ "$since" = "$2" ] && [ "$state" != Z ]
}

# Sets `now`, in hundredths of a second.
look_at_clock() {
    read -r now _ </proc/uptime
    now=${now%.*}${now#*.}
}

pause() {
    sleep 0.05 || sleep 1
}

# remove FOLDER: even if a step took away the right to write there.
remove() {
    rm -rf "$1" 2>/dev/null || { chmod -R u+rwX "$1" && rm -rf "$1"; }
}

# clear_up ROOT: removes the run's folder. If files were not fetched, it keeps their case folders and fails.
clear_up() {
    [ -d "$1" ] || return 0
    for part in drivers kits steps; do remove "$1/$part"; done
    rmdir "$1"/cases/* 2>/dev/null
    unfetched=$(find "$1/cases" -type f) && [ -z "$unfetched" ] && remove "$1"
}
