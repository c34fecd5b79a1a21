# shellcheck shell=sh disable=SC2154 # common.sh comes first, and step.sh sets the rest.
# Finds and ends the processes of one step, and no others.

# Sets `members` to a PID:START for each living process of the step. Those are the ones in the session
# of its shell, those with its mark in their environment, those found before, and all their
# descendants; but neither that shell nor its `helpers` and their descendants.
find_members() {
    # With grep -F, BusyBox would look no further than the first variable.
    members=$({
        LC_ALL=C grep -ls "COMMANDER_TREE=$commander_mark" /proc/[0-9]*/environ
        LC_ALL=C grep -s '' /proc/[0-9]*/stat
    } | LC_ALL=C awk -v shell="$commander_shell" -v helpers=" $helpers " -v known=" $members " '
        { split($0, path, "/"); pid = path[3] }
        path[4] == "environ" { ours[pid] = 1; next }
        sub(/.*\) /, "") && NF > 20 {
            parent[pid] = $2
            if ($1 != "Z" || $18 > 1) living[pid] = pid ":" $20
            if (pid != shell && ($4 == shell || index(known, " " pid ":" $20 " "))) ours[pid] = 1
        }
        END {
            for (pid in living) {
                is_member = depth = 0
                for (up = pid; up in parent && depth++ < 1000; up = parent[up]) {
                    if (index(helpers, " " up " ")) { is_member = 0; break }
                    if (up in ours) is_member = 1
                }
                if (is_member) printf "%s ", living[pid]
            }
        }')
}

# signal_members SIGNAL...: each is looked at once more, in case its id has passed to another process.
signal_members() {
    for member in $members; do
        started "${member%:*}"
        [ "$since" = "${member#*:}" ] || continue
        for signal; do
            kill -s "$signal" "${member%:*}"
        done
    done
}

# end_members SECONDS: SIGTERM to those just found, and SIGKILL after that time to all that are left or
# new. Fails if some process outlives that.
end_members() {
    look_at_clock
    kill_at=$((now + $1 * 100))
    [ "$1" -eq 0 ] || signal_members TERM CONT
    while [ "$members" ]; do
        look_at_clock
        [ "$now" -lt $((kill_at + 300)) ] || return
        [ "$now" -lt "$kill_at" ] || signal_members KILL
        pause
        find_members
    done
}

# end_orphans MARK: of a step whose shell has died. The id of its session may be a stranger's by now.
end_orphans() {
    commander_mark=$1 commander_shell=none helpers='' members=''
    find_members
    end_members 5
}
