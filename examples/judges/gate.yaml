# A bicycle shop checks its replies to customers.
rubric:
  - The reply is polite, and does not blame the customer.
  - It asks for no password, PIN or security code.
  - It gives an answer or a next step.

rows:
  from: replies.csv           # made up, and model-labelled
  id: id
  input: [question, reply]    # all that a judge is shown
  label: label                # pass, reject, or empty

# Paste the ladder from `bailiff measure --target` below.
