about: The server dies just after it has ordered a batch, which the provider is slow to list. It is found, not bought again.
routes:
  - {name: model, kind: anthropic, takes_ms: 120000}
handoffs:
  - {name: ch1, bible: true}
  - {name: ch2, bible: true, verdict: reject}
faults:
  - {kind: late_listing}
  - {kind: crash, point: batch.before_commit, nth: 3}
expect:
  handoffs:
    ch1: {verdict: pass, attempts: [valid]}
    ch2: {verdict: reject, attempts: [valid]}
  figures: {paid_calls: 2}
