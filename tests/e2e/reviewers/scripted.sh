#!/bin/sh
# Plays the reply that the test wrote for this call, or else the last one.
# shellcheck source=tests/e2e/reviewers/common.sh
. "${0%/*}/common.sh"
take_packet
reply=$desk/$route-$(grep -c "^$route " "$desk/calls")
[ -d "$reply" ] || reply=$desk/$route-last
cat "$reply/stdout"
cat "$reply/stderr" >&2
exit "$(cat "$reply/status")"
