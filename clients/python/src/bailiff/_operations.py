"""The operations of the HTTP reference, one method each."""

import os
import uuid
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, Unpack

from pydantic import BaseModel

from ._fingerprint import result_hash
from ._link import Call, Link
from ._replies import (
    Asked,
    Completed,
    Decided,
    Delivery,
    Events,
    Handoff,
    Handoffs,
    Lease,
    NewToken,
    Output,
    Posted,
    Receipt,
    Session,
    Standings,
    Submitted,
)
from ._requests import (
    Answer,
    ClaimTerms,
    Consumption,
    EventFilter,
    HandoffFilter,
    ItemFilter,
    Policy,
    Submission,
    Write,
)

# These go through the whole store, and a repeat after a timeout would only start that again.
_SLOW = ("check", "compact")


def new_key() -> str:
    return uuid.uuid4().hex


def key_from(key: str | None, part: str | int) -> str:
    """The key of one part of a call. It follows from the call's, so that a repeat finds it."""
    return result_hash([part, key])


def _keyed(members: Mapping[str, Any]) -> dict[str, Any]:
    return {**members, "request_key": members.get("request_key") or new_key()}


class Operations:
    def __init__(
        self,
        servers: str | Sequence[str] | None = None,
        *,
        token: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        retry_for_ms: int | None = None,
    ) -> None:
        self._link = Link(servers, token, ca_file, retry_for_ms)
        self._described: dict[str, tuple[str, str, bool]] = {}

    async def _read(self, path: str, /, **members: Any) -> dict[str, Any]:
        return await self._link.send(Call("GET", path, members))

    async def _write(self, path: str, /, **members: Any) -> dict[str, Any]:
        return await self._link.send(Call("POST", path, _keyed(members)))

    # Handoffs.

    async def submit(
        self,
        *,
        return_contract: type[BaseModel] | Mapping[str, Any] | None = None,
        **fields: Unpack[Submission],
    ) -> Submitted:
        """Stores a handoff. The same question again gives the handoff that stands."""
        reply = await self._write("/v1/handoffs", return_contract=return_contract, **fields)
        return Submitted.model_validate(reply)

    async def get_handoff(
        self,
        handoff_id: str,
        *,
        wait_ms: int | None = None,
        unless_unavailable: bool | None = None,
        brief: bool | None = None,
    ) -> Handoff:
        """Reads a handoff, after up to `wait_ms` for its result, failure or cancel."""
        reply = await self._read(
            "/v1/handoffs/{id}",
            id=handoff_id,
            wait_ms=wait_ms,
            unless_unavailable=unless_unavailable,
            brief=brief,
        )
        return Handoff.model_validate(reply)

    async def list_handoffs(self, **members: Unpack[HandoffFilter]) -> Handoffs:
        """One page. Only a `next_cursor` of None is the end."""
        return Handoffs.model_validate(await self._read("/v1/handoffs", **members))

    async def cancel(self, handoff_id: str, **members: Unpack[Write]) -> Handoff:
        """Stops a handoff that has no result."""
        reply = await self._write("/v1/handoffs/{id}/cancel", id=handoff_id, **members)
        return Handoff.model_validate(reply)

    async def retry(
        self,
        handoff_id: str,
        *,
        target_worker_class: str | None = None,
        policy: Policy | None = None,
        **members: Unpack[Write],
    ) -> Handoff:
        """Queues a handoff that has no result again, with a fresh count of attempts."""
        reply = await self._write(
            "/v1/handoffs/{id}/retry",
            id=handoff_id,
            target_worker_class=target_worker_class,
            policy=policy,
            **members,
        )
        return Handoff.model_validate(reply)

    async def get_standing(self, **members: Unpack[ItemFilter]) -> Standings:
        """One page of items, as their gates were last run. A `next_cursor` of None is the end."""
        return Standings.model_validate(await self._read("/v1/standing", **members))

    # Receipts, sessions and events.

    async def consume(
        self, handoff: str | Asked[Output] | Decided[Output], **members: Unpack[Consumption]
    ) -> Delivery[Output]:
        """Takes a result once for each consumer. A checkpoint commits with the receipt.

        Given more than an id, it is refused unless the server's hashes are those already seen.
        Given only an id, its `output` is plain JSON.
        """
        if isinstance(handoff, Decided):
            members.setdefault("result_hash", handoff.result.result_hash)
        if not isinstance(handoff, str):
            members.setdefault("fingerprint", handoff.fingerprint)
        handoff_id = handoff if isinstance(handoff, str) else handoff.handoff_id
        reply = await self._write("/v1/handoffs/{id}/consume", id=handoff_id, **members)
        return Delivery.model_validate(reply)._under(handoff)

    async def consume_event(self, event_id: str, **members: Unpack[Consumption]) -> Delivery:
        """Takes an event once for each consumer."""
        reply = await self._write("/v1/events/{id}/consume", id=event_id, **members)
        return Delivery.model_validate(reply)

    async def ack(self, receipt_id: str) -> Receipt:
        """Confirms the effect of a receipt that was held."""
        return Receipt.model_validate(await self._write("/v1/receipts/{id}/ack", id=receipt_id))

    async def get_session(
        self, session_id: str, *, consumer: str | None = None, limit: int | None = None
    ) -> Session:
        """All that a restarted manager needs. A `limit` of 0 reads the checkpoint alone."""
        reply = await self._read("/v1/sessions/{id}", id=session_id, consumer=consumer, limit=limit)
        return Session.model_validate(reply)

    async def put_session(
        self, session_id: str, *, expected_version: int, state: Any, **members: Unpack[Write]
    ) -> int:
        """Stores a checkpoint, and returns the session's new version."""
        body = {"id": session_id, "expected_version": expected_version, "state": state, **members}
        reply = await self._link.send(Call("PUT", "/v1/sessions/{id}", _keyed(body)))
        return int(reply["version"])

    async def post_event(
        self,
        *,
        type: str,
        idempotency_key: str,
        payload: Any,
        session_id: str | None = None,
        resource_id: str | None = None,
        **members: Unpack[Write],
    ) -> Posted:
        """Stores a typed event. It grants nothing."""
        reply = await self._write(
            "/v1/events",
            type=type,
            idempotency_key=idempotency_key,
            payload=payload,
            session_id=session_id,
            resource_id=resource_id,
            **members,
        )
        return Posted.model_validate(reply)

    async def list_events(self, **members: Unpack[EventFilter]) -> Events:
        """One page. To follow the feed, always pass `wait_ms` and the last cursor."""
        return Events.model_validate(await self._read("/v1/events", **members))

    # Attempts.

    async def claim(
        self,
        *,
        worker_session_id: str,
        wait_ms: int | None = None,
        max: int | None = None,
        request_key: str | None = None,
        **terms: Unpack[ClaimTerms],
    ) -> list[Lease]:
        """Leases up to `max` handoffs, after up to `wait_ms` for the first."""
        reply = await self._write(
            "/v1/claims",
            worker_session_id=worker_session_id,
            wait_ms=wait_ms,
            max=max,
            request_key=request_key,
            **terms,
        )
        return [Lease.model_validate(lease) for lease in reply["attempts"]]

    async def heartbeat(self, lease: Lease) -> None:
        """Renews a lease, and updates its `expires_at`."""
        # A try that hangs must leave time for another within the lease.
        timeout_s = min(max(lease.lease_ms / 4000, 0.5), 60)
        call = Call("POST", "/v1/attempts/{id}/heartbeat", _keyed(_held(lease)), True, timeout_s)
        reply = await self._link.send(call)
        lease.expires_at = datetime.fromisoformat(reply["expires_at"])

    async def complete(self, lease: Lease, answer: Any) -> Completed:
        """Answers with a model, any JSON, or an `Answer`."""
        members = dict(vars(answer)) if isinstance(answer, Answer) else {"output": answer}
        if members.get("text") is not None and members["output"] is None:
            del members["output"]
        reply = await self._write(
            "/v1/attempts/{id}/complete", **_held(lease), fingerprint=lease.fingerprint, **members
        )
        return Completed.model_validate(reply)

    async def fail(
        self,
        lease: Lease,
        reason: str,
        *,
        retry_after_ms: int | None = None,
        partial_text: str | None = None,
    ) -> None:
        """Ends an attempt that brought no answer. It counts toward `max_attempts`."""
        await self._write(
            "/v1/attempts/{id}/fail",
            **_held(lease),
            reason=reason,
            retry_after_ms=retry_after_ms,
            partial_text=partial_text,
        )

    async def release(self, lease: Lease, *, partial_text: str | None = None) -> None:
        """Gives a lease back, at no cost to the job."""
        await self._write("/v1/attempts/{id}/release", **_held(lease), partial_text=partial_text)

    # The rest.

    async def create_token(
        self,
        name: str,
        *,
        scopes: Sequence[str],
        worker_classes: Sequence[str] | None = None,
        resource_prefix: str | None = None,
        session_prefix: str | None = None,
    ) -> NewToken:
        """Makes a token. Its secret is not kept, so a call that may have arrived is not resent."""
        members = {
            "name": name,
            "scopes": scopes,
            "worker_classes": worker_classes,
            "resource_prefix": resource_prefix,
            "session_prefix": session_prefix,
        }
        reply = await self._link.send(Call("POST", "/v1/tokens", members, is_repeatable=False))
        return NewToken.model_validate(reply)

    async def call(self, operation: str, /, **members: Any) -> dict[str, Any]:
        """Any operation in the server's OpenAPI document, as plain JSON. A path's id is a member.

        Each write in a `batch` gets a request key of its own, which follows from the batch's.
        """
        described = await self._describe()
        if operation not in described:
            raise ValueError(f"The server has no operation {operation!r}.")
        method, path, _ = described[operation]

        def ready(name: str, body: Mapping[str, Any], key: str) -> dict[str, Any]:
            takes_key = name in described and described[name][2]
            return (
                {**body, "request_key": body.get("request_key") or key} if takes_key else {**body}
            )

        key = members.get("request_key") or new_key()
        members = ready(operation, members, key)
        names = [operation]
        if operation == "batch":
            calls = members["operations"]
            names = [each["op"] for each in calls]
            members["request_key"] = key
            members["operations"] = [
                {**each, "body": ready(each["op"], each.get("body") or {}, key_from(key, place))}
                for place, each in enumerate(calls)
            ]
        timeout_s = None if any(name in _SLOW for name in names) else Call.timeout_s
        return await self._link.send(
            Call(method, path, members, "create_token" not in names, timeout_s)
        )

    async def _describe(self) -> dict[str, tuple[str, str, bool]]:
        """Each operation's method and path, and whether it takes a request key."""
        if not self._described:
            self._described = {
                entry["operationId"]: (method.upper(), path, _takes_key(entry))
                for path, methods in (await self._read("/openapi.json"))["paths"].items()
                for method, entry in methods.items()
            }
        return self._described


def _held(lease: Lease) -> dict[str, str]:
    return {"id": lease.attempt_id, "lease_token": lease.lease_token}


def _takes_key(entry: Mapping[str, Any]) -> bool:
    content = entry.get("requestBody", {}).get("content", {}).get("application/json", {})
    return "request_key" in content.get("schema", {}).get("properties", {})
