about: Three people share an inbox and the seats of two panels. Nobody reviews in vain, and one notice tells of it all.
person: {count: 3, takes_ms: [20000, 60000]}
handoffs:
  - {name: vote, count: 2, panel: {seats: [reviewer, reviewer, reviewer], votes_needed: 3}}
  - {name: ch, count: 6}
routes:
  - {name: desk, kind: human, concurrency: 20}
expect:
  handoffs:
    "*": {verdict: pass}
  refusals: {result_hash_conflict: 0, lease_lost: 0}
  figures: {attempts: 12, flagged: 0}
