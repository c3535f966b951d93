# Who answers questions. bailiff uses no route that is not listed here.
routes:                             # in order of preference; the next is tried when one breaks
  - name: house-rules
    kind: command                   # gets the question on stdin, and answers on stdout
    classes: [reviewer]             # the values of target_worker_class that it serves
    command: [python3, ./review.py] # ./ is this file's folder
    concurrency: 4                  # how many run at once
    timeout_ms: 120000
    env: []                         # variables to pass on, beside PATH and the locale
