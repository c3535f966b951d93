about: One route crashes, the next hangs and the third talks nonsense. The fourth gets the same question.
handoffs:
  - {name: ch1}
routes:
  - {name: first}
  - {name: second, timeout_ms: 4000}
  - {name: third}
  - {name: fourth}
faults:
  - {kind: call_fails, target: first}
  - {kind: call_hangs, target: second}
  - {kind: garbage, target: third}
expect:
  handoffs:
    ch1: {verdict: pass, attempts: [failed, failed, invalid, valid], carriers: [first, second, third, fourth]}
