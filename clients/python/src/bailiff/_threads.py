"""Bridges between blocking code and an event loop."""

import asyncio
import concurrent.futures
import contextlib
import contextvars
import threading
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

T = TypeVar("T")


class LoopThread:
    """An event loop on a thread of its own. `last` is awaited there when it closes."""

    def __init__(self, last: Callable[[], Awaitable[None]]) -> None:
        self._loop = asyncio.new_event_loop()
        self._lock = threading.RLock()
        self._is_closed = False
        self._closing = asyncio.Event()
        self._tasks: set[asyncio.Task[Any]] = set()
        self.thread = threading.Thread(target=self._live, args=(last,), name="bailiff", daemon=True)
        self.thread.start()

    def _live(self, last: Callable[[], Awaitable[None]]) -> None:
        async def serve() -> None:
            await self._closing.wait()
            for task in self._tasks:
                task.cancel()
            await asyncio.gather(*self._tasks, return_exceptions=True)
            await last()

        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(serve())

    def run(self, call: Callable[[], Coroutine[Any, Any, T]]) -> T:
        """Blocks until the call ends. Ctrl-C cancels it, and lets it tidy up."""
        ended = threading.Event()
        task: asyncio.Task[T]

        async def called() -> T:
            return await call()

        def begin() -> None:
            nonlocal task
            task = self._loop.create_task(called())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
            task.add_done_callback(lambda _: ended.set())

        if self._post(begin):
            try:
                ended.wait()
            except BaseException:
                self._post(lambda: task.cancel())
                ended.wait()
                raise
            if not task.cancelled():
                return task.result()
        raise RuntimeError("The client is closed.")

    def close(self) -> None:
        """Cancels the running calls, and does not wait for them."""
        with self._lock:
            self._post(self._closing.set)
            self._is_closed = True

    def _post(self, step: Callable[[], object]) -> bool:
        with self._lock:
            if not self._is_closed:
                self._loop.call_soon_threadsafe(step)
            return not self._is_closed


async def on_a_thread(call: Callable[[], T]) -> T:
    """Unlike a pool's thread, this one does not hold up the program's exit."""
    future: concurrent.futures.Future[T] = concurrent.futures.Future()

    def run() -> None:
        # The future is cancelled if the worker has left meanwhile.
        with contextlib.suppress(concurrent.futures.InvalidStateError):
            try:
                future.set_result(call())
            except BaseException as error:
                # SystemExit would end the loop, and StopIteration cannot be awaited.
                if not isinstance(error, Exception) or isinstance(error, StopIteration):
                    error = RuntimeError(f"The handler raised {type(error).__name__}.")
                future.set_exception(error)

    context = contextvars.copy_context()
    threading.Thread(target=context.run, args=(run,), name="bailiff-handler", daemon=True).start()
    return await asyncio.wrap_future(future)
