about: The active server is killed. A standby takes over, and neither a node's call nor a worker's is made again.
servers: 2
handoffs:
  - {name: ch1}
  - {name: ch2, class: translator}
routes:
  - {name: model, takes_ms: 3000}
nodes:
  - {name: attic, routes: [model]}
workers:
  - {name: desk, class: translator, takes_ms: 8000}
faults:
  - {kind: crash, at_ms: 1000, for_ms: 20000}
expect:
  handoffs:
    "*": {verdict: pass, attempts: [valid]}
  figures: {duplicate_calls: 0, effects: 2}
