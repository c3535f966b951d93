# Two judges and a person, with no model and no key. In this folder:
#   bailiff measure gate.yaml --judges cheap,careful
#   bailiff measure gate.yaml --judges cheap,careful --target 85%
# Paste the ladder that it prints into gate.yaml, and then:
#   bailiff run gate.yaml
# The prices are made up, so that there are costs to compare. Nothing is paid.
routes:
  - name: word-list
    kind: command
    classes: [cheap, reviewer]        # a gate with no ladder goes to `reviewer`
    command: [python3, ./judge.py, cheap]
    concurrency: 4
    price: {per_call: 0.0001}

  - name: phrase-rules
    kind: command
    classes: [careful]
    command: [python3, ./judge.py, careful]
    concurrency: 4
    price: {per_call: 0.002}

  - name: desk                        # a person, on the page that `bailiff serve` shows
    kind: human
    classes: [editor]
