# Your judges, in order of preference. The next is tried when one breaks.
routes:
  - name: house-rules                 # the sample judge, which knows only the sample's three rules
    kind: command                     # a program: the question on stdin, the answer on stdout
    classes: [reviewer]               # a gate asks `reviewer`, unless it names another class
    command: [python3, ./review.py]   # ./ is this file's folder
    price: {per_call: 0}

  # For rules of your own, delete the judge above, and take the # marks off this one.
  # - name: model
  #   kind: openai                    # also llama.cpp, Ollama, vLLM and gateways; or anthropic
  #   classes: [reviewer]
  #   model: your-model
  #   base_url: http://127.0.0.1:8080/v1   # without it, OpenAI with the key in OPENAI_API_KEY
  #   price: {input_per_million: 2, output_per_million: 8}   # what you pay, in dollars
