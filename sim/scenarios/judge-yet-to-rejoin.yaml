about: The server restarts while a node that gave a pass is cut off, with other work in hand. That pass still counts.
handoffs:
  - {name: ch1, text: the-mill, again_at_ms: 6000}
  - {name: ch2, at_ms: 2500}
routes:
  - {name: small, takes_ms: 2000}
  - {name: large}
nodes:
  - {name: attic, routes: [small]}
  - {name: cellar, routes: [large], starts_ms: 4500}
faults:
  - {kind: partition_node, target: attic, at_ms: 3000}
  - {kind: crash, at_ms: 3100}
expect:
  handoffs:
    ch1: {verdict: pass, carriers: [small]}
  figures: {handoffs: 2}
