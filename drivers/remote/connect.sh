# shellcheck shell=sh
# Runs on the commander's machine, as `connect.sh FOLDER SSH-ARGUMENT...`, and becomes the master ssh.
# The host is sent our standard input, and then a pulse every second, by which it knows that the link
# stands. The commander does not send it, so that suspending the commander ends no step.

folder=$1
shift
exec >"$folder/stdout" 2>"$folder/stderr"

settings=$(ssh -G "$@" 2>/dev/null)

# A configuration made for tunnels would leave us no shell to talk to. Before 8.7, ssh refuses these names.
case $settings in
*"sessiontype "*) set -- -oSessionType=default -oStdinNull=no -oForkAfterAuthentication=no "$@" ;;
esac

# Each pulse says how many seconds of silence ssh itself would bear, so that both ends give up together.
patience=$(printf '%s\n' "$settings" | awk '
    $1 == "serveraliveinterval" { interval = $2 }
    $1 == "serveralivecountmax" { count = $2 }
    END { print count ? interval * (count + 1) : 0 }')

mkfifo "$folder/input" || exit
exec 3<&0
{
    trap '' PIPE
    trap 'rm -rf "$folder"; exit' TERM
    cat <&3
    while :; do
        sleep 1
        echo "pulse $patience"
    done
} >"$folder/input" 2>/dev/null &

# SIGTERM means that the commander is gone. It ends the pulses, at which the host ends the steps there and
# hangs up. Since ssh stays until then, so does its keeper, for which a later `resume` waits.
trap '' TERM
exec ssh "$@" <"$folder/input" 3<&-
