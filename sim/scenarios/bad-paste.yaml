about: A relayed reply breaks off after its verdict. The attempt stays open, and takes the whole reply.
person: {takes_ms: 60000}
handoffs:
  - {name: ch1, verdict: reject, independent: true, relay_at_ms: 1000}
faults:
  - {kind: cut_off}
expect:
  handoffs:
    ch1: {verdict: reject, attempts: [valid], flags: [independence_declared]}
  refusals: {semantic_invalid: 1}
