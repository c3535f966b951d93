#!/bin/sh
# Judges once the test lets it. Until then it has a child in a session of its own.
# shellcheck source=tests/e2e/reviewers/common.sh
. "${0%/*}/common.sh"
setsid sleep 600 &
helper=$!
take_packet
name=$(sed 's|.*"resource_id":"\([^"]*/\)*\([^"]*\)".*|\2|' "$packet")
until [ -e "$desk/go" ] || [ -e "$desk/go-$name" ]; do sleep 0.05; done
kill "$helper"
give_verdict
