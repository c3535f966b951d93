about: Two names for one text wait for a measurement of it, which is cancelled. One of them is asked in its place.
handoffs:
  - {name: ch1, text: the-mill, at_ms: 100, asides: [{kind: measure, cancel_at_ms: 500}]}
  - {name: ch2, text: the-mill, at_ms: 100}
routes:
  - {name: model}
expect:
  handoffs:
    "*": {verdict: pass}
    "ch1#measure#reviewer": {state: cancelled}
  figures: {paid_calls: 2}
