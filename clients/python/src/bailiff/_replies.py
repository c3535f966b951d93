"""What the server answers. Members that are not declared here are kept, as attributes too."""

import threading
from datetime import datetime
from typing import Any, Generic, Self, cast

from pydantic import BaseModel, ConfigDict, Field, PrivateAttr
from typing_extensions import TypeVar

from ._fingerprint import result_hash
from ._json import encode
from ._problem import Problem
from ._requests import Checkpoint

Output = TypeVar("Output", default=Any)


class Reply(BaseModel):
    # States and codes are plain strings, so that a later server's new one breaks nothing.
    model_config = ConfigDict(extra="allow", defer_build=True, hide_input_in_errors=True)


class Completed(Reply):
    result_hash: str
    verdict: Any
    polarity: str


class Result(Completed):
    attempt_id: str
    provenance: dict[str, Any]
    output: Any = None
    votes: list[dict[str, Any]] | None = None


def _has_passed(result: Result | None, flags: list[str]) -> bool:
    return (
        result is not None and result.polarity == "positive" and "discarded_negative" not in flags
    )


class Contracted(Reply, Generic[Output]):
    """Carries the model that was the contract from `ask` to `wait` and `consume`."""

    _contract: type[BaseModel] | None = PrivateAttr(default=None)

    def _under(self, contract: object) -> Self:
        if isinstance(contract, Contracted):
            self._contract = contract._contract
        elif isinstance(contract, type) and issubclass(contract, BaseModel):
            self._contract = contract
        return self

    def _read(self, result: Result) -> Output:
        if result.output is None and result.result_hash != result_hash(None):
            raise Problem("pruned", "The output has been erased. Its verdict and hash remain.")
        # A panel's output is its tally, which does not follow the contract.
        if self._contract is None or result.votes is not None:
            return cast(Output, result.output)
        # As JSON, since a strict model takes a date or a tuple from nothing else.
        return cast(Output, self._contract.model_validate_json(encode(result.output)))


class Submitted(Reply):
    handoff_id: str
    job_id: str
    fingerprint: str
    state: str
    ignored: list[str]
    replaced: list[str] = []
    changed: list[str] = []


class Asked(Submitted, Contracted[Output], Generic[Output]):
    pass


class Waiting(Reply):
    status: str
    cause: str
    reason: str


class Attempt(Reply):
    attempt_id: str
    number: int
    status: str
    failure: str | None
    code: str | None
    detail: str | None
    provenance: dict[str, Any]
    usage: dict[str, Any] | None


class Receipt(Reply):
    receipt_id: str
    consumer: str
    result_hash: str
    effect: str
    recorded_at: datetime
    handoff_id: str | None = None
    event_id: str | None = None


class Summary(Reply):
    handoff_id: str
    job_id: str
    source_session_id: str
    target_worker_class: str
    resource_id: str
    task_or_gate: str
    fingerprint: str
    state: str
    flags: list[str]
    waiting: Waiting | None
    result: Result | None
    pruned_at: datetime | None = None

    @property
    def passed(self) -> bool:
        """Whether the verdict is positive, and no reject was discarded on the way to it."""
        return _has_passed(self.result, self.flags)


class Handoff(Summary):
    question: dict[str, Any] | None = None
    policy: dict[str, Any]
    attempts: list[Attempt]
    receipts: list[Receipt]
    follows: str | None = None
    created_at: datetime
    private: Any = Field(default=None, repr=False)
    forbidden_text: list[str] | None = Field(default=None, repr=False)


class Decided(Handoff, Contracted[Output], Generic[Output]):
    """A handoff that has a result."""

    result: Result

    @property
    def output(self) -> Output:
        """An instance of the contract, if that was a model. Raises `pruned` if it was erased.

        A panel's output is its tally, as plain JSON. `result.output` is always plain JSON.
        """
        return self._read(self.result)


class Handoffs(Reply):
    handoffs: list[Handoff]
    next_cursor: str | None


class Finding(Reply):
    """A quote from an answer, and where it is in the source."""

    file: str | None
    line: int | None
    quote: str
    fault: str | None


class SpotCheck(Reply):
    """A person's look at an item. `judged` is how it would stand without that."""

    handoff_id: str
    verdict: str | None
    judged: str


class Standing(Reply):
    """Where an item stands at a gate."""

    resource_id: str
    task_or_gate: str
    handoff_id: str | None
    standing: str
    why: list[str]
    changed: list[str]
    was: str | None
    judge: str | None
    findings: list[Finding]
    appeal: str | None
    note: str | None
    fingerprint: str
    spot_check: SpotCheck | None = None


class Standings(Reply):
    items: list[Standing]
    next_cursor: str | None


class Posted(Reply):
    event_id: str
    payload_hash: str


class Event(Posted):
    type: str
    external: bool
    caller: str
    session_id: str | None
    resource_id: str | None
    payload: Any
    created_at: datetime
    pruned_at: datetime | None = None


class Events(Reply):
    events: list[Event]
    next_cursor: str | None


class Delivery(Contracted[Output], Generic[Output]):
    status: str
    receipt_id: str
    consumer: str
    effect: str
    result: Result | None
    handoff_id: str | None = None
    flags: list[str] = []
    event: Event | None = None
    pruned_at: datetime | None = None

    @property
    def passed(self) -> bool:
        """As that of a view. A late reject may have flagged the pass since `wait`."""
        return _has_passed(self.result, self.flags)

    @property
    def output(self) -> Output:
        """As that of `Decided`. It is read only now, so a model's validator loses no receipt."""
        if self.result is None:
            raise Problem("wrong_state", "An external event has no output. Read event.payload.")
        return self._read(self.result)


class Session(Reply):
    session_id: str
    version: int
    state: Any
    open: list[Summary]
    unconsumed: list[Summary]
    unconfirmed: list[Receipt]
    more: bool

    def checkpoint(self, state: Any) -> Checkpoint:
        """A step to `state`, which is refused if the session has moved since this was read."""
        return {"session_id": self.session_id, "expected_version": self.version, "state": state}


class Lease(Reply):
    """A packet, and the right to answer it."""

    handoff_id: str
    job_id: str
    attempt_id: str
    attempt_number: int
    source_session_id: str
    resource_id: str
    task_or_gate: str
    relay_or_native_refs: dict[str, Any]
    fingerprint: str
    question: dict[str, Any]
    lease_token: str = Field(repr=False)
    lease_ms: int
    expires_at: datetime
    _lost: threading.Event = PrivateAttr(default_factory=threading.Event)

    @property
    def lost(self) -> threading.Event:
        """`work` sets this when the lease is lost or given back."""
        return self._lost


class NewToken(Reply):
    name: str
    scopes: list[str]
    token: str = Field(repr=False)
