about: Two seats disagree, and the server dies as the second vote is stored. The tie-break opens once, and decides.
handoffs:
  - {name: ch1, panel: {seats: [lenient, strict], tie_break: editor}}
routes:
  - {name: small, classes: [lenient], verdict: pass, takes_ms: 1000}
  - {name: large, classes: [strict], verdict: reject, takes_ms: 2000}
workers:
  - {name: desk, class: editor, verdict: reject}
faults:
  - {kind: crash, point: result.after_commit, nth: 2}
expect:
  handoffs:
    ch1: {verdict: reject, receipts: [pipeline]}
    "ch1#editor": {attempts: [valid], receipts: [panel]}
  figures: {paid_calls: 3, effects: 1}
