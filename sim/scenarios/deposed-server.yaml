about: A server is cut off with a result on its way to the database. That commit arrives after the takeover, and is refused.
servers: 2
handoffs:
  - {name: ch1}
routes:
  - {name: model, takes_ms: 1000}
faults:
  - {kind: partition_server, point: result.before_commit, for_ms: 4500}
expect:
  handoffs:
    ch1: {verdict: pass, attempts: [released, valid]}
  figures: {effects: 1}
