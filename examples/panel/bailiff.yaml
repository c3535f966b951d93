# A panel, with no model and no key. In this folder:  bailiff run gate.yaml ../chapters/
# Each class has a route of its own, as one route may not fill two seats.
routes:
  - name: house-rules                 # checks the whole rubric
    kind: command
    classes: [reader]
    command: [python3, ../review.py]

  - name: proofs                      # sees only the surface, so it passes chapter 3
    kind: command
    classes: [proofreader]
    command: [python3, ./critic.py, surface]

  - name: desk                        # breaks ties. With `kind: human` and no command, a person does
    kind: command
    classes: [editor]
    command: [python3, ./critic.py, plot]

  - name: upstairs                    # for:  bailiff appeal ID --class publisher --reason TEXT
    kind: command
    classes: [publisher]
    command: [python3, ./critic.py, surface]
