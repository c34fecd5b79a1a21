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

# list_results FOLDER NAME: that file, or the XML files in the folder of that name.
list_results() {
    cd "$1" 2>/dev/null || return 0
    for file in "./$2" "./$2"/*.[xX][mM][lL]; do
        [ ! -f "$file" ] || stat -L -c "$entry" "$file" || return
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
