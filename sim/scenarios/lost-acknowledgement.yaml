about: The replies to a submit, an answer and a consume are lost. Each is repeated, and counts once.
handoffs:
  - {name: ch1}
workers:
  - {name: reader1, takes_ms: 5000}
faults:
  - {kind: drop_reply, target: submit}
  - {kind: drop_reply, target: complete}
  - {kind: drop_reply, target: consume}
expect:
  handoffs:
    ch1: {verdict: pass, attempts: [valid], receipts: [pipeline]}
  figures: {handoffs: 1, paid_calls: 1, effects: 1}
