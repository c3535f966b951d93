about: The power fails during a prune. The reject loses its text and keeps its verdict, and nothing is applied twice.
handoffs:
  - {name: ch1, verdict: reject, appeal_at_ms: 20000}
routes:
  - {name: strict}
consumers:
  - {name: repair, polarity: [negative]}
faults:
  - {kind: prune, at_ms: 10000}
  - {kind: power_loss, point: prune.after_commit}
expect:
  handoffs:
    ch1: {verdict: reject, receipts: [pipeline, repair]}
  refusals: {pruned: 1}
  figures: {paid_calls: 1}
