# shellcheck shell=sh disable=SC2154 # common.sh and tree.sh come first.
# The first session of each connection. It lasts as long as the link, and then clears up.

# hold NAME first|further
hold() {
    check_tools
    cd "${TMPDIR:-/tmp}" || exit
    # PYTHONPATH has no way to name a folder with a colon in its path.
    case $PWD in *:*) cd /tmp || exit ;; esac
    root=$PWD/$1
    if [ "$2" = first ]; then
        mkdir -m 700 "$root" || exit
        mkdir "$root/cases" "$root/steps"
        started $$
        echo "$$ $since" >"$root/holder"
    elif [ ! -d "$root" ]; then
        refuse "a further connection does not see the folder $root"
    fi
    trap : HUP INT TERM PIPE
    printf '\nholding %s\n' "$root"
    exec 3<&0 >/dev/null 2>&1
    { relay <&3 & tick & } | await_loss
    end_steps
    clear_up "$root"
}

check_tools() {
    missing=
    for tool in awk cat chmod find grep mkdir mkfifo rm rmdir sleep stat tar tr; do
        command -v "$tool" >/dev/null || missing="$missing, $tool"
    done
    [ -r /proc/self/stat ] || missing="$missing, the /proc of Linux"
    [ -z "$missing" ] || refuse "it lacks ${missing#, }"
    # BusyBox can be built without these.
    stat -c %f / >/dev/null || refuse "its stat lacks the option -c"
    find /dev/null -exec cat {} + || refuse "its find lacks -exec with +"
}

refuse() {
    printf '\nrefusing %s\n' "$1"
    exit 1
}

relay() {
    cat
    echo closed
}

tick() {
    while sleep 1 && echo tick; do :; done
}

await_loss() {
    patience=15 silence=0
    while read -r word seconds; do
        case $word in
        pulse) patience=$seconds silence=0 ;;
        tick)
            silence=$((silence + 1))
            tend_watchers
            ;;
        *closed) return ;;
        esac
        [ "$patience" -eq 0 ] || [ "$silence" -le "$patience" ] || return
    done
}

# A driver that sends its own group SIGSTOP or SIGKILL hits its shell and watcher, which cannot ignore those.
tend_watchers() {
    for card in "$root"/steps/*.watcher; do
        read -r pid born shell <"$card" || continue
        if is_alive "$pid" "$born"; then
            [ "$state" = T ] || continue
            kill -s CONT "$pid"
            [ "$parent" != "$shell" ] || kill -s CONT "$shell"
        elif rm "$card"; then
            # One that leaves in good order has removed its card.
            card=${card##*/}
            end_orphans "${card%.watcher}" &
        fi
    done
}

# After a silent loss no step sees its input close, so each one's watcher is told.
end_steps() {
    look_at_clock
    limit=$((now + 1000))
    # Again and again, since a watcher that is just starting does not hear it.
    while tend_watchers; alert_watchers && [ "$now" -lt "$limit" ]; do
        pause
        look_at_clock
    done
    wait
}

# Fails if there is none.
alert_watchers() {
    found=
    for card in "$root"/steps/*.watcher; do
        read -r pid born _ <"$card" && is_alive "$pid" "$born" && kill -s USR1 "$pid" && found=yes
    done
    [ "$found" ]
}
