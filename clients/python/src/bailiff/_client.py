"""The blocking client, which is the asyncio one on a thread of its own."""

import functools
import inspect
import os
import weakref
from collections.abc import Callable, Coroutine, Sequence
from typing import Any, Concatenate, ParamSpec, Self, TypeVar, Unpack

from ._async_client import AsyncClient
from ._replies import Lease
from ._threads import LoopThread, on_a_thread
from ._worker import Worker, WorkOptions

P = ParamSpec("P")
T = TypeVar("T")


def _blocking(
    method: Callable[Concatenate[AsyncClient, P], Coroutine[Any, Any, T]],
) -> Callable[Concatenate["Client", P], T]:
    @functools.wraps(method)
    def block(self: "Client", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return self._run(lambda client: method(client, *args, **kwargs))

    return block


class Client:
    """Calls one of `servers` with `token`, from any thread.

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

    def __init__(
        self,
        servers: str | Sequence[str] | None = None,
        *,
        token: str | None = None,
        ca_file: str | os.PathLike[str] | None = None,
        retry_for_ms: int | None = None,
    ) -> None:
        self._connect = functools.partial(
            AsyncClient, servers, token=token, ca_file=ca_file, retry_for_ms=retry_for_ms
        )
        self._start()

    def _start(self) -> None:
        self._client = self._connect()
        self._loop = LoopThread(self._client.aclose)
        self._finalizer = weakref.finalize(self, self._loop.close)
        self._finalizer.atexit = False
        self._pid = os.getpid()

    def _run(self, call: Callable[[AsyncClient], Coroutine[Any, Any, T]]) -> T:
        # A forked child has none of its parent's threads, and must not share its connections.
        if self._pid != os.getpid() and self._finalizer.detach():
            self._start()
        return self._loop.run(lambda: call(self._client))

    def __repr__(self) -> str:
        return repr(self._client).removeprefix("Async")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Calls that other threads are making end with RuntimeError."""
        if self._finalizer.detach() and self._pid == os.getpid():
            self._loop.close()
            self._loop.thread.join()

    def work(self, handler: Callable[[Lease], Any], **options: Unpack[WorkOptions]) -> None:
        """Claims handoffs and answers each with what `handler` returns, through any outage.

        Options:
        - `worker_class` (required), `capabilities`, `lease_ms`: as in a claim.
        - `worker_session_id`: a new one by default.
        - `concurrency`: how many attempts at once, 1 by default.
        - `until_idle`: return when nothing is ready to claim.
        - `stop`: an Event. Once it is set, the running attempts finish and this returns. Set it on
          SIGTERM. Ctrl-C gives their leases back instead.

        A heartbeat goes out at least every 10 s, and sets the event `lease.lost` if it finds the
        lease lost. Each attempt has a thread, which cannot be interrupted, so a long handler should
        check that event. If the handler raises, the logger `bailiff` gets the traceback.

        It also waits for a server that has not started yet, and raises only if a claim is refused,
        as for a revoked token.
        """
        if inspect.iscoroutinefunction(handler):
            raise TypeError("This handler is async. Give it to AsyncClient.work.")

        async def handle(lease: Lease) -> Any:
            return await on_a_thread(lambda: handler(lease))

        self._run(lambda client: Worker(client, handle, can_interrupt=False, options=options).run())

    ask = _blocking(AsyncClient.ask)
    wait = _blocking(AsyncClient.wait)
    submit = _blocking(AsyncClient.submit)
    get_handoff = _blocking(AsyncClient.get_handoff)
    list_handoffs = _blocking(AsyncClient.list_handoffs)
    cancel = _blocking(AsyncClient.cancel)
    retry = _blocking(AsyncClient.retry)
    get_standing = _blocking(AsyncClient.get_standing)
    consume = _blocking(AsyncClient.consume)
    consume_event = _blocking(AsyncClient.consume_event)
    ack = _blocking(AsyncClient.ack)
    get_session = _blocking(AsyncClient.get_session)
    put_session = _blocking(AsyncClient.put_session)
    post_event = _blocking(AsyncClient.post_event)
    list_events = _blocking(AsyncClient.list_events)
    claim = _blocking(AsyncClient.claim)
    heartbeat = _blocking(AsyncClient.heartbeat)
    complete = _blocking(AsyncClient.complete)
    fail = _blocking(AsyncClient.fail)
    release = _blocking(AsyncClient.release)
    create_token = _blocking(AsyncClient.create_token)
    call = _blocking(AsyncClient.call)
