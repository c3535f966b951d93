"""What a program hands to the client. The names are those of the HTTP reference."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Required, TypedDict


class Checkpoint(TypedDict):
    session_id: str
    expected_version: int
    state: Any


class Job(TypedDict, total=False):
    input: Required[Any]
    rubric: Required[Any]
    subject_id: str
    contract_id: str
    independent_gate: bool
    job_id: str
    fingerprint: str


class Policy(TypedDict, total=False):
    capabilities: Sequence[str]
    priority: int
    delay_ms: int
    max_attempts: int
    backoff_ms: int
    lease_ms: int
    attempt_timeout_ms: int
    max_question_bytes: int
    verdict_pointer: str
    positive: Sequence[Any]
    quote_pointers: Sequence[str]


class ItemTerms(TypedDict, total=False):
    source: str
    places: Mapping[str, Mapping[str, Any]]
    formerly: str
    is_new: bool
    ask_erased: bool
    aside: str


class Write(TypedDict, total=False):
    request_key: str | None


class Submission(Write, total=False):
    source_session_id: Required[str]
    resource_id: Required[str]
    task_or_gate: Required[str]
    target_worker_class: str
    handoff_id: str | None
    instructions: str
    artifact_refs: Sequence[str | Mapping[str, Any]]
    input_fingerprints: Sequence[str]
    context_policy: Mapping[str, Any]
    permissions: Mapping[str, bool]
    relay_or_native_refs: Mapping[str, Any]
    job: Job
    panel: Mapping[str, Any]
    private: Any
    forbidden_text: Sequence[str]
    policy: Policy
    trace: Mapping[str, Any]
    item: ItemTerms
    checkpoint: Checkpoint | None


class Consumption(Write, total=False):
    consumer: Required[str]
    checkpoint: Checkpoint | None
    hold: bool
    fingerprint: str
    result_hash: str


class Page(TypedDict, total=False):
    limit: int
    cursor: str | None


class HandoffFilter(Page, total=False):
    state: str
    source_session_id: str
    task_or_gate: str
    resource_id: str
    resource_prefix: str
    without_seats: bool
    newest_first: bool


class ItemFilter(Page, total=False):
    task_or_gate: str
    resource_id: str


class EventFilter(Page, total=False):
    type: str
    session_id: str
    wait_ms: int


class ClaimTerms(TypedDict, total=False):
    worker_class: Required[str]
    capabilities: Sequence[str]
    lease_ms: int


@dataclass(frozen=True, kw_only=True)
class Answer:
    """An answer with more to say than its output. `text` is a raw reply, in place of `output`."""

    output: Any = None
    text: str | None = None
    provenance: Mapping[str, str] | None = None
    usage: Mapping[str, Any] | None = None
    permissions_used: Sequence[str] | None = None


class AttemptFailed(Exception):
    """A handler raises this to end its attempt with a reason, which the server stores."""

    def __init__(
        self, reason: str, *, retry_after_ms: float | None = None, partial_text: str | None = None
    ) -> None:
        super().__init__(reason)
        self.reason = reason
        self.retry_after_ms = retry_after_ms
        self.partial_text = partial_text
