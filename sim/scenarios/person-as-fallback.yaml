about: A model fails, so a person gets the question. The server loses power while they read.
person: {takes_ms: 600000}
handoffs:
  - {name: ch1, verdict: reject}
routes:
  - {name: model}
  - {name: people, kind: human, lease_ms: 86400000}
faults:
  - {kind: call_fails, target: model}
  - {kind: power_loss, at_ms: 60000}
expect:
  handoffs:
    ch1: {verdict: reject, attempts: [failed, valid], carriers: [model, people]}
