about: Workers stall and die now and then. Run it with two values of lease_ms, and compare the cost and the wait.
policy: {lease_ms: 30000}
handoffs:
  - {name: ch, count: 20, every_ms: 10000, verdict: either}
workers:
  - {name: worker1, takes_ms: [10000, 20000]}
  - {name: worker2, takes_ms: [10000, 20000]}
  - {name: worker3, takes_ms: [10000, 20000]}
faults:
  - {kind: pause_worker, point: claim.after_commit, percent: 25, for_ms: 8000}
  - {kind: kill_worker, at_ms: 45000}
  - {kind: kill_worker, at_ms: 125000}
