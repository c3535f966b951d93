about: A reject is an answer. The kinder route is never asked, and a retry or a cancel is refused.
handoffs:
  - {name: ch1, retry_at_ms: 2000, cancel_at_ms: 3000}
routes:
  - {name: strict, verdict: reject}
  - {name: kind, verdict: pass}
consumers:
  - {name: repair, polarity: [negative]}
expect:
  handoffs:
    ch1: {verdict: reject, carriers: [strict], receipts: [pipeline, repair]}
  refusals: {wrong_state: 2}
  figures: {paid_calls: 1}
