# Answers the questions of a `github` route. In your repository:
#   - commit this as .github/workflows/review.yml on the default branch, and review.py at the top;
#   - set the variable BAILIFF_URL to where a runner reaches `bailiff serve`;
#   - set the secret BAILIFF_TOKEN to the token that the route names as its `caller`.
# The question is never printed, since whoever can read the repository can read a run's log.
name: review

on:
  repository_dispatch:
    types: [bailiff] # the route's event_type

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  review:
    runs-on: ubuntu-latest
    timeout-minutes: 20 # within the route's lease_ms, as it sends no heartbeats
    env:
      BAILIFF_URL: ${{ vars.BAILIFF_URL }}
      # A value from the payload goes through env. Written into a script, it would be run as code.
      ATTEMPT_ID: ${{ github.event.client_payload.attempt_id }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - name: Fetch the packet
        env:
          BAILIFF_TOKEN: ${{ secrets.BAILIFF_TOKEN }}
        run: |
          if [[ ! $ATTEMPT_ID =~ ^[A-Za-z0-9_]+$ ]]; then
            echo "The dispatch does not name an attempt." >&2
            exit 1
          fi
          curl --silent --show-error --fail --retry 5 --retry-connrefused \
            --header "Authorization: Bearer $BAILIFF_TOKEN" \
            --output "$RUNNER_TEMP/lease.json" "$BAILIFF_URL/v1/attempts/$ATTEMPT_ID"

      - name: Review
        id: review
        # Any reviewer will do that reads a packet on stdin and answers on stdout.
        run: python3 review.py <"$RUNNER_TEMP/lease.json" >"$RUNNER_TEMP/reply.txt"

      - name: Complete the attempt
        env:
          BAILIFF_TOKEN: ${{ secrets.BAILIFF_TOKEN }}
        run: |
          jq --rawfile text "$RUNNER_TEMP/reply.txt" '{lease_token, fingerprint, $text}' \
            "$RUNNER_TEMP/lease.json" |
            curl --silent --show-error --fail-with-body --retry 5 --retry-connrefused \
              --header "Authorization: Bearer $BAILIFF_TOKEN" \
              --json @- "$BAILIFF_URL/v1/attempts/$ATTEMPT_ID/complete"

      # Otherwise the next attempt would wait for the lease to run out.
      - name: Fail the attempt
        if: failure() && steps.review.outcome == 'failure'
        env:
          BAILIFF_TOKEN: ${{ secrets.BAILIFF_TOKEN }}
        run: |
          jq --rawfile partial_text "$RUNNER_TEMP/reply.txt" \
            --arg reason "The reviewer failed in workflow run $GITHUB_RUN_ID." \
            '{lease_token, $reason, $partial_text}' "$RUNNER_TEMP/lease.json" |
            curl --silent --show-error --fail-with-body --retry 5 --retry-connrefused \
              --header "Authorization: Bearer $BAILIFF_TOKEN" \
              --json @- "$BAILIFF_URL/v1/attempts/$ATTEMPT_ID/fail"
