about: A service takes a question with 202, and brings its answer to a server that has been killed meanwhile.
handoffs:
  - {name: ch1, verdict: reject}
routes:
  - {name: service, kind: service, later: true, takes_ms: 120000}
faults:
  - {kind: crash, point: hand_over.after_commit}
expect:
  handoffs:
    ch1: {verdict: reject, attempts: [valid]}
