#!/bin/sh
# Dies of a signal.
# shellcheck source=tests/e2e/reviewers/common.sh
. "${0%/*}/common.sh"
take_packet
kill -KILL $$
