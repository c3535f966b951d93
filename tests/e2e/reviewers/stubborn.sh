#!/bin/sh
# Notes a TERM, and carries on.
# shellcheck source=tests/e2e/reviewers/common.sh
. "${0%/*}/common.sh"
trap 'touch "$desk/got-term"' TERM
take_packet
while :; do sleep 0.1; done
