# One question, asked of every chapter:  bailiff run gate.yaml chapters/
# Change the instructions, the rubric or the contract, and it is a new question.
task_or_gate: continuity
target_worker_class: reviewer
instructions: Check this chapter against the rubric. Quote the text for every fault.

job:                                # each file's text becomes job.input.text
  rubric:
    - No one speaks or acts after dying.
    - No drafting note is left in the text.
    - No sentence is repeated back to back.

return_contract:                    # the JSON Schema of a valid answer
  type: object
  additionalProperties: false
  required: [reason, evidence, verdict]
  properties:
    reason: {type: string, minLength: 1}
    evidence:
      type: array
      items:
        type: object
        additionalProperties: false
        required: [rule, line, quote]
        properties:
          rule: {type: string}
          line: {type: integer, minimum: 1}
          quote: {type: string}
    verdict: {enum: [pass, reject]}
  if: {properties: {verdict: {const: reject}}}
  then: {properties: {evidence: {minItems: 1}}}   # a reject must show its evidence

policy:                             # how the question is carried; not part of it
  max_attempts: 5
  quote_pointers: [/evidence/*/quote]   # each quote must be in the text
