# A pull request's description becomes a question, and a workflow answers it. In this folder:
#
#   bailiff token create workflow --scope work --class reviewer   # for review.yml
#   export BAILIFF_TOKEN=$(bailiff token create pulls --scope manage --session-prefix pulls/)
#   export BAILIFF_URL=http://127.0.0.1:7433
#   export GITHUB_TOKEN=...            # may send a repository_dispatch
#   export GITHUB_WEBHOOK_SECRET=...   # the one that the webhook has on GitHub
#   bailiff serve --allow-host bailiff.example.org
#
# Put a proxy with TLS in front, and give GitHub https://bailiff.example.org/v1/webhooks/github.
webhooks:
  - name: github
    kind: github
    secret_env: GITHUB_WEBHOOK_SECRET
    events:
      pull_request.opened: pull_request_changed
      pull_request.edited: pull_request_changed

event_types:
  pull_request_changed:                 # a delivery that lacks these is refused
    required: [body]
    properties:
      body:
        required: [repository, pull_request]
        properties:
          repository: {type: object, required: [full_name]}
          pull_request: {type: object, required: [number, title, body]}

consumers:
  - name: ask
    events: [pull_request_changed]
    command: [python3, ./ask_on_pull_request.py]
    env: [BAILIFF_URL, BAILIFF_TOKEN]
    idempotent: true                    # asking the same question again changes nothing

routes:
  - name: workflow
    kind: github
    classes: [reviewer]
    repository: your-name/your-book
    api_key_env: GITHUB_TOKEN
    caller: workflow                    # the name of the token that review.yml uses
