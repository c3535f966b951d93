about: A ladder's first rung may not pass, and its second is split. The server dies at each vote, and each rung opens once.
handoffs:
  - name: ch1
    panel:
      rungs:
        - {seats: [cheap], decides: [reject]}
        - {seats: [cheap, strong]}
        - {seats: [editor]}
routes:
  - {name: small, classes: [cheap], verdict: pass}
  - {name: large, classes: [strong], verdict: reject}
workers:
  - {name: desk, class: editor, verdict: pass}
faults:
  - {kind: crash, point: result.after_commit, times: 2}
expect:
  handoffs:
    ch1: {verdict: pass, receipts: [pipeline]}
    "ch1#cheap": {attempts: [valid], receipts: [panel]}
    "ch1#strong": {verdict: reject, receipts: [panel]}
    "ch1#editor": {attempts: [valid], receipts: [panel]}
  figures: {paid_calls: 3, effects: 1}
