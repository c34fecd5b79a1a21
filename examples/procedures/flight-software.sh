#!/usr/bin/env bash
# A stand-in for flight software. It takes commands from the variable `uplink`, and reports on standard output.
# shellcheck source=/dev/null
source "$COMMANDER_SHELL_KIT"

var_set uplink idle
echo "boot complete"
while sleep 0.05; do
  command=$(var_get uplink)
  [[ $command == idle ]] && continue
  var_set uplink idle
  case $command in
    version) echo "version 7.2" ;;
    reset) echo "processor reset" && exit 0 ;;
    *) echo "unknown command $command" >&2 ;;
  esac
done
