about: The server dies between taking a question for a person and handing it over. That costs the job no attempt.
policy: {max_attempts: 1}
handoffs:
  - {name: ch1}
routes:
  - {name: people, kind: human}
faults:
  - {kind: crash, point: claim.after_commit}
expect:
  handoffs:
    ch1: {verdict: pass, attempts: [released, valid]}
