"""What the programs of the workflow agree on: the shapes of answers, and the session's name."""

from typing import Literal

from bailiff import Policy
from pydantic import BaseModel

SESSION = "lighthouse"
CHAPTER = "the-letter"

# The lease is short, so that the job of a worker that dies soon goes to the next.
POLICY: Policy = {"lease_ms": 1000, "backoff_ms": 0, "max_attempts": 20}


class Draft(BaseModel):
    text: str


class Fault(BaseModel):
    quote: str
    why: str


class Review(BaseModel):
    faults: list[Fault]
    verdict: Literal["pass", "reject"]


class Entry(BaseModel):
    file: str
