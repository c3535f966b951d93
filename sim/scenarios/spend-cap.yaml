about: Eight calls of $0.30 meet a cap of $1.00, and the server is killed. The three that began stay charged.
budgets:
  - {usd: 1}
handoffs:
  - {name: ch, count: 8, at_ms: 1000}
routes:
  - {name: model, kind: openai, concurrency: 8, takes_ms: 5000, price: {per_call: 0.3}}
faults:
  - {kind: crash, at_ms: 3000}
expect:
  handoffs:
    "*": {verdict: none, waiting: budget_reached}
  figures: {paid_calls: 3}
