about: A chapter is renamed while its judge reads it, and the server dies as the reject is stored. No second judge is asked.
handoffs:
  - {name: ch2, text: the-mill, verdict: reject}
  - {name: ch3, text: the-mill, formerly: ch2, verdict: pass, at_ms: 500}
routes:
  - {name: model, takes_ms: 2000}
faults:
  - {kind: crash, point: result.after_commit}
expect:
  handoffs:
    ch2: {verdict: reject, carriers: [model]}
    ch3: {verdict: reject, carriers: [carried]}
  figures: {paid_calls: 1}
