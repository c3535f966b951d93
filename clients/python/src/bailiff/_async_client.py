"""The client for asyncio: the operations, and the steps that are made of them."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable, Mapping
from typing import Any, Self, Unpack, cast

from ._notices import Notices
from ._operations import Operations, key_from
from ._problem import Problem
from ._replies import Asked, Decided, Lease, Output, Submitted
from ._requests import Submission
from ._worker import Worker, WorkOptions

_POLL_S = 30
# For the first, which gives a worker time to start, and for a wait that is known to be stuck.
_SHORT_POLL_S = 3
_OVERTIME_S = 2


class AsyncClient(Operations):
    """Calls one of `servers` with `token`, from one event loop.

    `servers` is a URL, a list, or "URL,URL". It defaults to BAILIFF_URL, or else
    http://127.0.0.1:7433. `token` defaults to BAILIFF_TOKEN, and appears in no repr or error.
    `ca_file` is a PEM file to trust in place of the system's authorities. HTTPS_PROXY is used only
    if every server is HTTPS.

    A call that meets an outage is repeated, at each server in turn and under one request key, for
    `retry_for_ms` after its first failure. That is a minute by default, but a client that has yet
    to reach any server fails at once: set it to wait for a server that is starting. One try may
    take 60 s beyond its `wait_ms`, and `check` and `compact` have no limit. An outage of over a
    second is logged once.
    """

    def __repr__(self) -> str:
        return f"AsyncClient({self._link.servers})"

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        await self._link.close()

    async def ask(
        self,
        *,
        return_contract: type[Output] | Mapping[str, Any] | None = None,
        **fields: Unpack[Submission],
    ) -> Asked[Output]:
        """Submits a question, or joins the handoff that has asked it already. It does not wait.

        If the contract is a Pydantic model, `wait` and `consume` give the output as one.
        """
        contract = cast(Any, return_contract)
        try:
            submitted = await self.submit(return_contract=contract, **fields)
        except Problem as problem:
            if problem.code != "already_asked":
                raise
            submitted = await self._join(contract, fields, problem.request_key)
        return Asked.model_validate(submitted.model_dump())._under(contract)

    async def _join(self, contract: Any, fields: Submission, key: str | None) -> Submitted:
        """Under no id of its own, a repeat records its asker and applies its checkpoint."""
        fields = {**fields, "handoff_id": None, "request_key": key_from(key, "join")}
        try:
            return await self.submit(return_contract=contract, **fields)
        except Problem as problem:
            problem.request_key = key
            raise

    async def wait(
        self, handoff: str | Asked[Output], *, timeout_ms: int | None = None
    ) -> Decided[Output]:
        """Waits for a result, of any verdict.

        Raises the Problem `handoff_failed`, `handoff_cancelled` or `pruned` if none will come, and
        TimeoutError if the time is up first, which leaves the handoff as it is. The logger
        `bailiff` warns once of each reason for which it is stuck after 3 s, as when no worker is
        there. If you pass only an id, `output` is plain JSON.
        """
        with Notices(self._link.standing_notices) as notices:
            return await self._wait(handoff, timeout_ms, notices)

    async def _wait(
        self, handoff: str | Asked[Output], timeout_ms: int | None, notices: Notices
    ) -> Decided[Output]:
        handoff_id = handoff if isinstance(handoff, str) else handoff.handoff_id
        limit_s = math.inf if timeout_ms is None else timeout_ms / 1000
        deadline = time.monotonic() + limit_s
        # The server keeps the time, so that even a limit of 0 sees a result. This is for an outage.
        async with asyncio.timeout(None if timeout_ms is None else limit_s + _OVERTIME_S):
            is_first = True
            while True:
                watches = not is_first and not notices.has_any
                poll_s = _POLL_S if watches else _SHORT_POLL_S
                wait_s = min(max(deadline - time.monotonic(), 0), poll_s)
                view = await self.get_handoff(
                    handoff_id,
                    wait_ms=math.ceil(wait_s * 1000),
                    unless_unavailable=watches or None,
                )
                if view.result is not None:
                    return Decided.model_validate(view.model_dump())._under(handoff)
                if view.pruned_at is not None:
                    raise Problem(
                        "pruned",
                        f"Handoff '{handoff_id}' was erased without a result, and cannot be "
                        "retried. Ask the question at another gate.",
                        {"handoff_id": handoff_id},
                    )
                if view.state in ("failed", "cancelled"):
                    raise Problem(
                        f"handoff_{view.state}",
                        f"Handoff '{handoff_id}' is {view.state}, and has no result. "
                        "Read its attempts, and retry it.",
                        {"handoff_id": handoff_id},
                    )
                if time.monotonic() >= deadline:
                    why = f" {view.waiting.reason}" if view.waiting else ""
                    raise TimeoutError(f"Handoff '{handoff_id}' is still {view.state}.{why}")
                if view.waiting and not is_first:
                    words = f"Waiting for {view.resource_id}: {view.waiting.reason}"
                    notices.give((view.waiting.cause, view.target_worker_class), words)
                is_first = False

    async def work(
        self, handler: Callable[[Lease], Awaitable[Any]], **options: Unpack[WorkOptions]
    ) -> None:
        """Claims handoffs and answers each with what `handler` returns, through any outage.

        The options are those of `Client.work`. A handler must not block the loop, which sends the
        heartbeats. A handler whose lease is lost is cancelled. Set `stop` to finish the running
        attempts and return, or cancel this to give their leases back.
        """
        await Worker(self, handler, can_interrupt=True, options=options).run()
