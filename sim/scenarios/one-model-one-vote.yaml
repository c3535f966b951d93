about: One seat's provider is dead, and its fallback has the other seat's model. That model votes once.
policy: {max_attempts: 2}
handoffs:
  - {name: ch1, panel: {seats: [first, second], tie_break: editor}}
routes:
  - {name: dead, classes: [first]}
  - {name: spare, classes: [first], model: large}
  - {name: usual, classes: [second], model: large}
workers:
  - {name: desk, class: editor}
faults:
  - {kind: call_fails, target: dead, percent: 100}
expect:
  handoffs:
    ch1: {verdict: pass}
    "ch1#first": {state: failed, carriers: [dead, dead]}
    "ch1#second": {carriers: [usual]}
    "ch1#editor": {carriers: [desk]}
