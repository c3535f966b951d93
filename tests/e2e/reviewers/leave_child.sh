#!/bin/sh
# Answers, and leaves a child that holds its stdout. An argument, such as setsid, starts that child.
# shellcheck source=tests/e2e/reviewers/common.sh
. "${0%/*}/common.sh"
take_packet
"$@" sleep 600 &
child=$!
# Only then has it left this session, if it is going to.
until [ "$(cat "/proc/$child/comm")" = sleep ]; do sleep 0.01; done
give_verdict
