about: Two names for one text wait for a measurement of it, and take its reject. The consumer is called once.
handoffs:
  - {name: ch1, text: the-mill, verdict: reject, effect: false, at_ms: 100, asides: [{kind: measure}]}
  - {name: ch2, text: the-mill, effect: false, at_ms: 100}
routes:
  - {name: model}
consumers:
  - {name: repair}
expect:
  handoffs:
    "*": {verdict: reject, carriers: [carried]}
    "ch1#measure#reviewer": {carriers: [model], receipts: []}
  figures: {paid_calls: 1, effects: 1}
