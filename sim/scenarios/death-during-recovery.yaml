about: A lease actor dies during recovery, just as its commit lands. The server still becomes ready.
handoffs:
  - {name: ch1}
routes:
  - {name: model, takes_ms: 5000}
faults:
  - {kind: crash, at_ms: 1000}
  - {kind: kill_actor, target: lease, point: attempt_end.before_commit}
expect:
  handoffs:
    ch1: {verdict: pass, attempts: [released, valid]}
