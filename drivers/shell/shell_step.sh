# shellcheck shell=bash
# Sourced on the first line of every <shell> step. launch/shell/mod.rs reads the note that it leaves.

# The file in BASH_ENV has run by now, and may have changed them.
set -euo pipefail

# The commander reads bash's messages, so they must be in English. Assigning these two makes bash look for
# its translations where there are none, and changes nothing for the programs that the script starts.
_commander_drop_translations() {
    # shellcheck disable=SC2034 # Bash itself reads them.
    local TEXTDOMAIN=bash TEXTDOMAINDIR=/dev/null
}
_commander_drop_translations

_commander_note=$COMMANDER_NOTE
unset COMMANDER_NOTE

# The note tells of a missing command even when the message goes into a pipe, a file or a variable.
# A script that discards the message is trying whether the command is there.
command_not_found_handle() {
    local where="line ${BASH_LINENO[0]}"
    if [[ -e /dev/fd/2 && ! /dev/fd/2 -ef /dev/null ]]; then
        printf '\t%s' "$where: ${1//[$'\t\n']/ }: command not found" 2>/dev/null >>"$_commander_note" || :
        printf '%s\n' "${BASH_SOURCE[1]-$0}: $where: $1: command not found" >&2
    fi
    return 127
}

# shellcheck source=drivers/shell/testcommander.sh
source "${BASH_SOURCE[0]%/*}/testcommander.sh"
printf begun >>"$_commander_note"
