#!/bin/sh
# Never answers.
# shellcheck source=tests/e2e/reviewers/common.sh
. "${0%/*}/common.sh"
take_packet
exec sleep 600
