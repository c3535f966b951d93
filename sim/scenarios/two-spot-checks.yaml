about: Two spot checks reject a pass, and an appeal overturns one of them. The item still stands rejected.
handoffs:
  - name: ch1
    text: the-mill
    asides:
      - {kind: spot_check, class: editor, at_ms: 2000, appeal_at_ms: 6000}
      - {kind: spot_check, class: expert, at_ms: 3000}
routes:
  - {name: small}
  - {name: large}
workers:
  - {name: desk, class: editor, verdict: reject}
  - {name: study, class: expert, verdict: reject}
expect:
  handoffs:
    ch1: {verdict: pass}
    "ch1#spot-check#editor#appeal": {verdict: pass, carriers: [large]}
    "ch1#spot-check#expert": {verdict: reject}
