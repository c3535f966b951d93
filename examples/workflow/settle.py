"""The owner's act: has the text that passed entered in the canon.

A pass grants nothing. This handoff sets `canon_write`, so the server takes it only from a token
with that grant. Its id is derived from its content, so to settle again is to find the same one.
"""

import sys

from bailiff import Client, Problem
from contracts import CHAPTER, POLICY, SESSION, Entry


def settle(client: Client) -> str:
    # The checkpoint is the manager's word. The verdict and the text come from the gate's record.
    passed_as = client.get_session(SESSION, limit=0).state["passed_as"]
    gate = client.get_handoff(passed_as) if passed_as else None
    is_the_gate = gate and (gate.resource_id, gate.task_or_gate) == (CHAPTER, "continuity")
    if not (gate and is_the_gate and gate.passed and gate.question):
        sys.exit(f"{CHAPTER} has not passed, so there is nothing to settle.")

    asked = client.ask(
        source_session_id=SESSION,
        resource_id=CHAPTER,
        task_or_gate="settle",
        target_worker_class="clerk",
        instructions="Enter this text in the canon.",
        artifact_refs=[{"text": gate.question["input"]["text"]}],
        input_fingerprints=[gate.fingerprint],
        permissions={"canon_write": True},
        return_contract=Entry,
        policy=POLICY,
    )
    delivery = client.consume(client.wait(asked), consumer="owner")
    when = "now" if delivery.status == "consumed" else "already"
    return f"{CHAPTER} is {when} settled, as {delivery.output.file}."


if __name__ == "__main__":
    try:
        with Client() as owner:
            print(settle(owner))
    except Problem as problem:
        sys.exit(f"Refused: {problem}")
