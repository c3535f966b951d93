about: The power fails just after a reject is stored. Nobody is asked again, and repair still gets it.
handoffs:
  - {name: ch1, verdict: reject}
routes:
  - {name: model, takes_ms: 2000}
consumers:
  - {name: repair, polarity: [negative]}
faults:
  - {kind: power_loss, point: result.after_commit, for_ms: 3000}
expect:
  handoffs:
    ch1: {verdict: reject, attempts: [valid], receipts: [pipeline, repair]}
  figures: {paid_calls: 1, effects: 2}
