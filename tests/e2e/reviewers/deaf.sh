#!/bin/sh
# Answers without reading its stdin.
# shellcheck source=tests/e2e/reviewers/common.sh
. "${0%/*}/common.sh"
give_verdict
