#!/usr/bin/env python3
"""A consumer that asks for a review of a pull request's description.

It reads a webhook's event on stdin, and submits a handoff to BAILIFF_URL with BAILIFF_TOKEN.
Anyone may have written the description, so it goes into the input alone. The rubric, the contract
and the worker class are fixed here, and no permission is set.
"""

import json
import os
import sys
import urllib.error
import urllib.request
from typing import TypedDict


class Repository(TypedDict):
    full_name: str


class PullRequest(TypedDict):
    number: int
    title: str
    body: str | None


class Change(TypedDict):
    """What is used of GitHub's payload. The event type in bailiff.yaml requires it."""

    repository: Repository
    pull_request: PullRequest


RUBRIC = ["No drafting note is left in the text.", "No sentence is repeated back to back."]
CONTRACT = {
    "type": "object",
    "required": ["reason", "verdict"],
    "properties": {"reason": {"type": "string"}, "verdict": {"enum": ["pass", "reject"]}},
}


def handoff_for(change: Change) -> dict[str, object]:
    """It has no id, so the same description is the same handoff, however often it arrives."""
    repository, pull = change["repository"]["full_name"], change["pull_request"]
    return {
        "source_session_id": f"pulls/{repository}",
        "target_worker_class": "reviewer",
        "resource_id": f"{repository}/pull/{pull['number']}",
        "task_or_gate": "description",
        "relay_or_native_refs": {"repository": repository, "pull_request": pull["number"]},
        "job": {"rubric": RUBRIC, "input": {"text": f"{pull['title']}\n\n{pull['body'] or ''}"}},
        "return_contract": CONTRACT,
    }


def submit(handoff: dict[str, object]) -> None:
    request = urllib.request.Request(
        os.environ["BAILIFF_URL"] + "/v1/handoffs",
        json.dumps(handoff).encode(),
        {"Authorization": "Bearer " + os.environ["BAILIFF_TOKEN"]},
    )
    try:
        urllib.request.urlopen(request, timeout=20).close()
    except urllib.error.HTTPError as error:
        # After any status but 0, bailiff calls again.
        sys.exit(f"The handoff was refused: {error.read().decode()}")


def main() -> None:
    change: Change = json.load(sys.stdin.buffer)["event"]["payload"]["body"]
    submit(handoff_for(change))


if __name__ == "__main__":
    main()
