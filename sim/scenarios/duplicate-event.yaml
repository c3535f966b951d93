about: An event arrives twice and is applied once. Its key with another payload is refused.
events:
  - {key: resume-7, payload: {chapter: 7}}
  - {key: resume-7, payload: {chapter: 7}, at_ms: 1000}
  - {key: resume-7, payload: {chapter: 8}, at_ms: 2000}
consumers:
  - {name: scheduler, events: [resume_request]}
faults:
  - {kind: repeat_request, target: post_event, for_ms: 500}
expect:
  refusals: {idempotency_conflict: 1}
  figures: {events: 1, effects: 2}
