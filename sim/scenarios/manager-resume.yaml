about: The pipeline dies between a receipt and its effect. One read of its session tells it all that is left.
handoffs:
  - {name: ch, count: 3}
routes:
  - {name: model, concurrency: 1, takes_ms: 2000}
faults:
  - {kind: consumer_dies, target: pipeline, for_ms: 3000}
expect:
  handoffs:
    "*": {state: consumed, attempts: [valid], receipts: [pipeline]}
  figures: {paid_calls: 3, effects: 3}
