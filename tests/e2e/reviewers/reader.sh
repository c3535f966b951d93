#!/bin/sh
# Answers by the standard contract. It quotes each line of the text that holds the word SLIP, or
# the word that is its argument.
# shellcheck source=tests/e2e/reviewers/common.sh
. "${0%/*}/common.sh"
take_packet
jq -c --arg word "${1:-SLIP}" '
  [.question.input.text | split("\n")[] | select(contains($word)) | {quote: ., fault: "A slip."}]
  | {reason: "Read.", evidence: ., verdict: (if . == [] then "pass" else "reject" end)}' "$packet"
