# Who answers questions. bailiff uses no route that is not listed here.
routes:                             # in order of preference; the next is tried when one breaks
  - name: house-rules
    kind: command                   # gets the question on stdin, and answers on stdout
    classes: [reviewer]             # the values of target_worker_class that it serves
    command: [python3, ./review.py] # ./ is this file's folder
    concurrency: 4                  # how many run at once
    timeout_ms: 120000
    env: []                         # variables to pass on, beside PATH and the locale

  # To ask a model, put this in place of the route above, or after it as a fallback.
  # - name: model
  #   kind: openai                  # also llama.cpp, Ollama, vLLM and gateways
  #   classes: [reviewer]
  #   model: your-model
  #   base_url: http://127.0.0.1:8080/v1   # without it, OpenAI with the key in OPENAI_API_KEY
  #   price: {input_per_million: 2, output_per_million: 8}   # what you pay, in dollars
