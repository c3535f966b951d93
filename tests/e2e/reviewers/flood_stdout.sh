#!/bin/sh
# Writes to stdout for ever.
# shellcheck source=tests/e2e/reviewers/common.sh
. "${0%/*}/common.sh"
exec yes
