about: A node freezes under a lease of ten minutes. Its attempt is taken back in seconds, and its late pass does not count.
policy: {lease_ms: 600000}
handoffs:
  - {name: ch1}
routes:
  - {name: lenient, takes_ms: 3000, verdict: pass}
  - {name: strict, takes_ms: 2000, verdict: reject}
nodes:
  - {name: attic, routes: [lenient]}
  - {name: cellar, routes: [strict], starts_ms: 500}
faults:
  - {kind: freeze_node, target: attic, at_ms: 1000, for_ms: 20000}
expect:
  handoffs:
    ch1: {verdict: reject, attempts: [released, valid], carriers: [lenient, strict]}
  figures: {longest_verdict_ms: {at_most: 11000}, effects: 1}
