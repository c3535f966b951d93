"""Asks a rubric of texts and rows, each question once: with no server, or as a server's client."""

from ._async_client import AsyncClient
from ._client import Client
from ._fingerprint import fingerprint, result_hash
from ._installed import warn_of_twin
from ._local.calls import judge, measure, run, status
from ._local.judges import Judge
from ._local.results import Item, Items, Measured, Measurement, Score
from ._problem import Problem
from ._replies import (
    Asked,
    Attempt,
    Completed,
    Decided,
    Delivery,
    Event,
    Events,
    Finding,
    Handoff,
    Handoffs,
    Lease,
    NewToken,
    Posted,
    Receipt,
    Result,
    Session,
    SpotCheck,
    Standing,
    Standings,
    Submitted,
    Summary,
    Waiting,
)
from ._requests import Answer, AttemptFailed, Checkpoint, ItemTerms, Job, Policy

__all__ = [
    "Answer",
    "Asked",
    "AsyncClient",
    "Attempt",
    "AttemptFailed",
    "Checkpoint",
    "Client",
    "Completed",
    "Decided",
    "Delivery",
    "Event",
    "Events",
    "Finding",
    "Handoff",
    "Handoffs",
    "Item",
    "ItemTerms",
    "Items",
    "Job",
    "Judge",
    "Lease",
    "Measured",
    "Measurement",
    "NewToken",
    "Policy",
    "Posted",
    "Problem",
    "Receipt",
    "Result",
    "Score",
    "Session",
    "SpotCheck",
    "Standing",
    "Standings",
    "Submitted",
    "Summary",
    "Waiting",
    "fingerprint",
    "judge",
    "measure",
    "result_hash",
    "run",
    "status",
]

warn_of_twin()
