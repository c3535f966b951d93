about: Work that nobody can carry waits, says why, and gets no default verdict. It goes on if a worker comes.
handoffs:
  - {name: ch1, policy: {capabilities: [long_context]}}
  - {name: ch2, class: translator}
routes:
  - {name: small}
workers:
  - {name: large, capabilities: [long_context], starts_ms: 10000}
expect:
  handoffs:
    ch1: {verdict: pass, carriers: [large]}
    ch2: {state: queued, verdict: none, attempts: [], waiting: execution_unavailable}
