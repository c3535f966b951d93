"""The Python client as it is in the working files, and what its tests share."""

import subprocess
import sys
from typing import Literal

from harness import CHECKOUT, Command
from pydantic import BaseModel
from server import job

CLIENT = CHECKOUT / "clients/python"
sys.path.insert(0, str(CLIENT / "src"))

import bailiff  # noqa: E402


class Review(BaseModel):
    reason: str
    verdict: Literal["pass", "reject"]


PASS = Review(reason="It reads well.", verdict="pass")
REJECT = Review(reason="It has a fault.", verdict="reject")


def question(resource_id="letter", **fields):
    return job(resource_id, **{"return_contract": Review} | fields)


def lease_of(client, **terms):
    (lease,) = client.claim(worker_class="reviewer", worker_session_id="desk", **terms)
    return lease


def problem_of(call, *arguments, **members):
    try:
        returned = call(*arguments, **members)
    except bailiff.Problem as problem:
        return problem
    raise AssertionError(f"It was not refused, but returned {returned!r}")


def launch(project, *command, **environment):
    """Starts a program in the project's folder. The caller must see it end."""
    process = subprocess.Popen(
        command,
        cwd=project.folder,
        env=project.environment | environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    )
    return Command(process)
