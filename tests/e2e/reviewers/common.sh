# shellcheck shell=sh
# Every reviewer is started as `SCRIPT DESK ROUTE ARGUMENT...`. The desk is a folder that it shares
# with the test. These are shell scripts because the tests start hundreds of them.
desk=$1
route=$2
shift 2
packet=$desk/$$.packet

take_packet() {
  cat >"$packet"
  echo "$route $$" >>"$desk/calls"
}

give_verdict() {
  if grep -qs SLIP "$packet"; then
    echo '{"reason": "The text has a slip.", "verdict": "reject"}'
  else
    echo '{"reason": "No slip found.", "verdict": "pass"}'
  fi
}
