# shellcheck shell=sh
# Lists, sends and receives the files of a folder on a host.

# GNU tar would otherwise read a backslash in a name as an escape.
export TAR_OPTIONS=--no-unquote LC_ALL=C

# Mode, what changes when the file does, and name. No name holds the two slashes that end an entry.
entry='%f %s,%i,%y,%z|%n//'

# list_all ROOT FOLDER
list_all() {
    [ -d "$1" ] || { echo "$1 was removed" >&2 && return 1; }
    shift
    # A step that is just starting has not made it yet.
    [ -e "$1" ] || return 0
    cd "$1" || return
    { complaints=$(find . ! -name . -exec stat -c "$entry" {} + 2>&1 >&3); } 3>&1 && return
    # A file may vanish between being found and being looked at.
    ! printf '%s\n' "$complaints" | grep -v ': No such file or directory$' >&2
}

# list_results FOLDER GLOB NAME: the files that the glob matches and, below the folders that it matches,
# the XML files and those that the pattern NAME matches.
list_results() {
    cd "$1" 2>/dev/null || return 0
    IFS=
    for top in $2; do
        if [ -f "$top" ]; then
            stat -L -c "$entry" "$top" || return
        elif [ -d "$top" ]; then
            { complaints=$(find -L "$top" -type f \( -name '*.[xX][mM][lL]' -o -name "$3" \) \
                -exec stat -L -c "$entry" {} + 2>&1 >&3); } 3>&1 && continue
            # Links that form a circle hide no file, and neither does a file that has vanished.
            ! printf '%s\n' "$complaints" |
                grep -v -i -e 'system loop' -e 'symbolic link' -e ': No such file or directory$' >&2 || return
        fi
    done
}

# send FOLDER TAR-FLAGS NAME...
send() {
    cd "$1" || return 2
    flags=$2
    shift 2
    tar "$flags" - "$@"
}

# receive FOLDER NAME...: removes those, and unpacks standard input.
receive() {
    mkdir -p "$1" && cd "$1" || return
    shift
    for name; do
        if [ -d "$name" ] && [ ! -h "$name" ]; then rmdir "$name" 2>/dev/null; else rm -f "$name"; fi
    done
    tar -xmof -
}

# await_holder ROOT: of a link that was lost. Its hold.sh ends the steps once it has noticed that, and clears up.
await_holder() {
    read -r pid born <"$1/holder" || return 0
    while is_alive "$pid" "$born"; do pause; done
}
