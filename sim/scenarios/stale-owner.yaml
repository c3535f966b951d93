about: A worker outlives its lease, and cannot overturn its successor's reject.
policy: {lease_ms: 5000}
handoffs:
  - {name: ch1}
workers:
  - {name: slow, takes_ms: 3000, verdict: pass}
  - {name: steady, takes_ms: 2000, verdict: reject, starts_ms: 500}
faults:
  - {kind: pause_worker, target: slow, at_ms: 1000, for_ms: 10000}
expect:
  handoffs:
    ch1: {verdict: reject, attempts: [expired, valid], carriers: [slow, steady]}
  refusals: {lease_lost: {at_least: 1}}
  figures: {duplicate_calls: 1, effects: 1}
