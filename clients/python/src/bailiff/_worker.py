"""The worker's loop: claim, keep the lease while the handler runs, and report."""

import asyncio
import contextlib
import math
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from ._json import sketch
from ._link import is_outage, mention_outage
from ._notices import Notices, log
from ._operations import Operations, new_key
from ._problem import Problem
from ._replies import Lease
from ._requests import Answer, AttemptFailed, ClaimTerms

T = TypeVar("T")

_CLAIM_WAIT_MS = 30_000
_STOP_POLL_S = 0.05
_FAREWELL_S = 5.0
# However long the lease, a cancel should be heard of soon.
_LONGEST_BEAT_S = 10.0
_LONGEST_REASON = 2000
# It fits in a request, even if every character is escaped.
_LONGEST_PARTIAL_TEXT = 2**21
_LONGEST_DELAY_MS = 30 * 86_400_000
# After these the attempt is still running.
_UNSENDABLE = ("too_large", "invalid_request", "malformed_json")


class Flag(Protocol):
    """An Event of threading, asyncio or multiprocessing."""

    def is_set(self) -> bool: ...


class WorkOptions(ClaimTerms, total=False):
    worker_session_id: str
    concurrency: int
    until_idle: bool
    stop: Flag


@dataclass
class Worker:
    api: Operations
    handler: Callable[[Lease], Awaitable[Any]]
    # A thread cannot be interrupted, so it keeps its slot until it returns.
    can_interrupt: bool
    options: WorkOptions

    def __post_init__(self) -> None:
        terms: dict[str, Any] = {"worker_session_id": f"python-{new_key()}", **self.options}
        self._concurrency: int = terms.pop("concurrency", 1)
        self._until_idle: bool = terms.pop("until_idle", False)
        self._stop: Flag = terms.pop("stop", None) or asyncio.Event()
        self._terms = terms
        if self._concurrency < 1:
            raise ValueError("concurrency must be at least 1.")

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as group:
                for _ in range(self._concurrency):
                    group.create_task(self._fill_slot())
        except ExceptionGroup as errors:
            # The slots fail alike, as for a revoked token.
            raise errors.exceptions[0] from None

    async def _fill_slot(self) -> None:
        while not self._stop.is_set():
            leases = await self._claim()
            if self._until_idle and not leases:
                return
            for lease in leases:
                await self._attempt(lease)

    async def _claim(self) -> list[Lease]:
        terms: dict[str, Any] = self._terms | {"request_key": new_key()}
        wait_ms = None if self._until_idle else _CLAIM_WAIT_MS
        claiming = asyncio.create_task(
            self._outlast(lambda: self.api.claim(wait_ms=wait_ms, **terms))
        )
        poll_s = _STOP_POLL_S if "stop" in self.options else None
        is_answered = False
        try:
            while not is_answered and not self._stop.is_set():
                is_answered = bool((await asyncio.wait([claiming], timeout=poll_s))[0])
        finally:
            if not is_answered:
                await _end(claiming)
                await _farewell(self._undo_claim(terms))
        return claiming.result() if is_answered else []

    async def _undo_claim(self, terms: dict[str, Any]) -> None:
        """A lease may have been on its way, and would cost an attempt. The same key finds it."""
        for lease in await self.api.claim(**terms):
            await self.api.release(lease)

    async def _attempt(self, lease: Lease) -> None:
        handling = asyncio.create_task(self._handle(lease))
        beating = asyncio.create_task(self._keep(lease, handling))
        try:
            await asyncio.wait([handling])
            # Even without the lease: the server notes a late reject, and flags a later pass.
            if not handling.cancelled():
                await self._report(lease, handling.result())
            elif not lease.lost.is_set():
                await self._report(lease, AttemptFailed("The handler was cancelled."))
        except asyncio.CancelledError:
            beating.cancel()
            lease.lost.set()
            await _farewell(self._leave(lease, handling))
            raise
        finally:
            await _end(beating)

    async def _leave(self, lease: Lease, handling: asyncio.Task[Any]) -> None:
        if not handling.done() or handling.cancelled():
            handling.cancel()
            with contextlib.suppress(Problem):
                await self.api.release(lease)
            await _end(handling)
        # A handler may answer its cancellation with what it had, and that may hold a reject.
        if not handling.cancelled():
            await self._report(lease, handling.result())

    async def _handle(self, lease: Lease) -> Any:
        try:
            return await self.handler(lease)
        except AttemptFailed as failure:
            return failure
        except Exception as error:
            log.exception("The handler failed in attempt %s.", lease.attempt_id)
            # Its message may quote a secret or the input, and a reason is stored.
            return AttemptFailed(f"The handler raised {type(error).__name__}.")

    async def _keep(self, lease: Lease, handling: asyncio.Task[Any]) -> None:
        """Only the server can say that a lease is lost: one outlives an outage of any length."""
        try:
            while True:
                await asyncio.sleep(min(lease.lease_ms / 3000, _LONGEST_BEAT_S))
                await self._outlast(lambda: self.api.heartbeat(lease))
        except Problem as problem:
            if not handling.done():
                log.warning("Attempt %s has lost its lease: %s", lease.attempt_id, problem)
                lease.lost.set()
                if self.can_interrupt:
                    handling.cancel()

    async def _report(self, lease: Lease, outcome: Any) -> None:
        try:
            failure = outcome
            if not isinstance(outcome, AttemptFailed):
                failure = await self._complete(lease, outcome)
            if failure is not None:
                await self._outlast(lambda: self._fail(lease, failure))
        except Problem as problem:
            log.warning("The report of attempt %s was refused: %s", lease.attempt_id, problem)

    async def _complete(self, lease: Lease, answer: Any) -> AttemptFailed | None:
        try:
            await self._outlast(lambda: self.api.complete(lease, answer))
            return None
        except Problem as problem:
            if problem.code not in _UNSENDABLE:
                raise
            log.warning("The answer in attempt %s was refused: %s", lease.attempt_id, problem)
            reason = f"The answer was refused as {problem.code}."
        except Exception as error:
            log.exception("The answer in attempt %s is not JSON.", lease.attempt_id)
            reason = f"The answer is not JSON ({type(error).__name__})."
        # Nothing has judged it, and a reject in it must still flag a later pass.
        given = answer if isinstance(answer, Answer) else Answer(output=answer)
        return AttemptFailed(reason, partial_text=given.text or sketch(given.output))

    async def _fail(self, lease: Lease, failure: AttemptFailed) -> None:
        """Brings each member within the server's bounds, as a refusal would lose all of them."""
        delay_ms = failure.retry_after_ms if isinstance(failure.retry_after_ms, int | float) else 0
        await self.api.fail(
            lease,
            _whole(failure.reason, _LONGEST_REASON),
            retry_after_ms=math.ceil(min(delay_ms, _LONGEST_DELAY_MS)) if delay_ms > 0 else None,
            partial_text=_whole(failure.partial_text or "", _LONGEST_PARTIAL_TEXT) or None,
        )

    async def _outlast(self, call: Callable[[], Awaitable[T]]) -> T:
        """Repeats a call for as long as no server can take it."""
        with Notices(self.api._link.standing_notices) as notices:
            while True:
                try:
                    return await call()
                except Problem as problem:
                    if not is_outage(problem):
                        raise
                    mention_outage(notices, problem)
                await asyncio.sleep(1)


def _whole(text: object, longest: int) -> str:
    # A reply that was cut off may end in half a character.
    return str(text)[:longest].encode(errors="replace").decode()


async def _farewell(last_call: Awaitable[None]) -> None:
    """If this fails, the lease runs out by itself."""
    with contextlib.suppress(Problem, TimeoutError):
        async with asyncio.timeout(_FAREWELL_S):
            await last_call


async def _end(task: asyncio.Task[Any]) -> None:
    task.cancel()
    await asyncio.gather(task, return_exceptions=True)
