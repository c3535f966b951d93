about: A provider asks for 38 s of quiet. The route pauses, one call probes it, and no job loses an attempt.
policy: {max_attempts: 1}
handoffs:
  - {name: ch, count: 3}
routes:
  - {name: model, kind: openai, concurrency: 1}
faults:
  - {kind: rate_limit, for_ms: 38000}
expect:
  handoffs:
    "*": {verdict: pass}
  figures: {attempts: 4, paid_calls: 3, median_verdict_ms: {at_least: 38000}}
