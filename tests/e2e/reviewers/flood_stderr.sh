#!/bin/sh
# Writes 20 MB to stderr before it reads anything, and ends with the given status.
# shellcheck source=tests/e2e/reviewers/common.sh
. "${0%/*}/common.sh"
yes 'a line of noise' | head -c 20000000 >&2
echo 'the last words' >&2
take_packet
give_verdict
exit "$1"
