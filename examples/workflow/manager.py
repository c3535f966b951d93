"""Takes a chapter from its brief to a pass: draft, gate, and repair until the gate is content.

It remembers nothing. Each step asks a question that follows from the checkpoint, and takes the
answer in the commit that stores the next checkpoint. So after a kill it asks the same question,
and finds the same handoff, with its answer if there is one.
"""

import sys
from typing import Any, Literal

from bailiff import Client, Decided, Problem, Session
from contracts import CHAPTER, POLICY, SESSION, Draft, Fault, Review
from pydantic import BaseModel

BRIEF = "Tobias drowns, and Mira gets his last letter."
RUBRIC = ["No one speaks or acts after dying."]
MOST_REPAIRS = 3


class State(BaseModel):
    step: Literal["draft", "gate", "repair", "passed", "flagged", "given_up"] = "draft"
    text: str = ""
    faults: list[Fault] = []
    repairs: int = 0
    passed_as: str | None = None


def write(client: Client, task: str, material: dict[str, Any]) -> Decided[Draft]:
    asked = client.ask(
        source_session_id=SESSION,
        resource_id=CHAPTER,
        task_or_gate=task,
        target_worker_class="writer",
        job={"input": material, "rubric": RUBRIC},
        return_contract=Draft,
        policy={**POLICY, "positive": []},  # A draft has no verdict.
    )
    return client.wait(asked)


def judge(client: Client, text: str) -> Decided[Review]:
    asked = client.ask(
        source_session_id=SESSION,
        resource_id=CHAPTER,
        task_or_gate="continuity",
        target_worker_class="reviewer",
        job={"input": {"text": text}, "rubric": RUBRIC, "independent_gate": True},
        return_contract=Review,
        policy=POLICY,
    )
    return client.wait(asked)


def take_step(client: Client, state: State) -> tuple[Decided, State, str]:
    """The answer to this step's question, the state that follows, and what to tell."""
    if state.step == "draft":
        draft = write(client, "draft", {"brief": BRIEF})
        return draft, State(step="gate", text=draft.output.text), draft.output.text

    if state.step == "repair":
        repair = write(client, "repair", {"text": state.text, "faults": state.faults})
        after = State(step="gate", text=repair.output.text, repairs=state.repairs + 1)
        return repair, after, after.text

    review = judge(client, state.text)
    if review.passed:
        return review, State(step="passed", text=state.text, passed_as=review.handoff_id), "pass"
    after = state.model_copy()
    if review.output.verdict == "pass":
        # The reject that came before it was lost, and with it the faults to repair.
        after.step = "flagged"
        return review, after, "pass, but a reject was discarded on the way"
    after.step = "repair" if state.repairs < MOST_REPAIRS else "given_up"
    after.faults = review.output.faults
    return review, after, "\n".join(["reject", *(f"{f.why}: {f.quote}" for f in after.faults)])


def resume(client: Client) -> Session:
    try:
        return client.get_session(SESSION, limit=0)
    except Problem as problem:
        if problem.code != "not_found":
            raise
    client.put_session(SESSION, expected_version=0, state=State())
    return client.get_session(SESSION, limit=0)


def main() -> None:
    with Client() as client:
        while True:
            session = resume(client)
            state = State.model_validate(session.state)
            if state.step == "given_up":
                sys.exit(f"{CHAPTER} is still rejected after {state.repairs} repairs.")
            if state.step == "flagged":
                sys.exit(f"{CHAPTER} has only a flagged pass. A person should read it.")
            if state.step == "passed":
                print(f"{CHAPTER} has passed. Only its owner can settle it.")
                return
            answer, after, story = take_step(client, state)
            # A repair may bring back an old text, and so an old verdict. A consumer for each step
            # lets that count again, and still moves the checkpoint once.
            consumer = f"step-{session.version}"
            client.consume(answer, consumer=consumer, checkpoint=session.checkpoint(after))
            print(f"{state.step:8}" + story.replace("\n", "\n" + " " * 8), flush=True)


if __name__ == "__main__":
    main()
