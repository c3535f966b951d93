"""A client for bailiff, the durable control plane for judgment jobs."""

from ._async_client import AsyncClient
from ._client import Client
from ._fingerprint import fingerprint, result_hash
from ._problem import Problem
from ._replies import (
    Asked,
    Attempt,
    Completed,
    Decided,
    Delivery,
    Event,
    Events,
    Handoff,
    Handoffs,
    Lease,
    NewToken,
    Posted,
    Receipt,
    Result,
    Session,
    Submitted,
    Summary,
    Waiting,
)
from ._requests import Answer, AttemptFailed, Checkpoint, Job, Policy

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
    "Handoff",
    "Handoffs",
    "Job",
    "Lease",
    "NewToken",
    "Policy",
    "Posted",
    "Problem",
    "Receipt",
    "Result",
    "Session",
    "Submitted",
    "Summary",
    "Waiting",
    "fingerprint",
    "result_hash",
]
