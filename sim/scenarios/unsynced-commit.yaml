about: The server is killed just before a sync, and the power fails later. What it showed in between is still there.
handoffs:
  - {name: ch1, class: translator, at_ms: 1000}
faults:
  - {kind: crash, point: disk.sync, at_ms: 1000, for_ms: 500}
  - {kind: power_loss, at_ms: 10000}
expect:
  handoffs:
    ch1: {state: queued, waiting: execution_unavailable}
