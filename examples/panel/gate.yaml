# Two reviewers read every chapter, and a third is asked only where they disagree.
task_or_gate: continuity
instructions: Check this chapter against the rubric. Quote the text for every fault.

panel:
  seats: [reader, proofreader]        # a worker class for each
  tie_break: editor

job:
  rubric:
    - No one speaks or acts after dying.
    - No drafting note is left in the text.

return_contract:                      # for each vote; the tally has a shape of its own
  type: object
  required: [reason, evidence, verdict]
  properties:
    reason: {type: string, minLength: 1}
    evidence:
      type: array
      items: {type: object, required: [quote], properties: {quote: {type: string}}}
    verdict: {enum: [pass, reject]}

policy:
  quote_pointers: [/evidence/*/quote]
