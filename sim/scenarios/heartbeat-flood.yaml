about: A worker goes on sending heartbeats for leases that it has lost, faster than the disk can be read. Other calls still get through.
policy: {lease_ms: 100, max_attempts: 1}
disk_ms: 15
faults_end_ms: 5000
patience_ms: 60000
handoffs:
  - {name: ch, count: 5}
  - {name: later, class: translator, at_ms: 10000}
workers:
  - {name: deaf, at_once: 5, heartbeat_ms: 10, takes_ms: 12000, starts_ms: 1000}
routes:
  - {name: model, classes: [translator], takes_ms: 50}
faults:
  - {kind: partition, target: deaf, at_ms: 2000, for_ms: 500}
expect:
  handoffs:
    later: {verdict: pass}
  figures: {longest_verdict_ms: {at_most: 2000}}
