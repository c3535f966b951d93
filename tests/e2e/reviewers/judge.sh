#!/bin/sh
# Rejects a text that holds the word SLIP, and passes any other.
# shellcheck source=tests/e2e/reviewers/common.sh
. "${0%/*}/common.sh"
take_packet
give_verdict
