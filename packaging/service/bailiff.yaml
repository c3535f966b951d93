# The config of bailiff.service. After a change: systemctl restart bailiff
# /usr/share/doc/bailiff/docs/reference/config.md has every setting. Secrets go in server.env.

# With no route, questions wait for a worker or a node.
routes: []

# routes:
#   - name: house-rules
#     kind: command
#     classes: [reviewer]
#     command: [python3, ./review.py]   # ./ is this folder; the service cannot see /home
