"""Fixtures that give a test of the Python client each of its two forms."""

import asyncio
import contextlib
import threading

import pytest
from meddler import Meddler
from python_client import bailiff


class OnLoop:
    """Lets a test call an AsyncClient, from any thread, as it would a Client."""

    def __init__(self, *arguments, **options):
        self.client = bailiff.AsyncClient(*arguments, **options)
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()

    def __repr__(self):
        return repr(self.client)

    def begin(self, name, /, *arguments, **members):
        call = getattr(self.client, name)(*arguments, **members)
        return asyncio.run_coroutine_threadsafe(call, self.loop)

    def __getattr__(self, name):
        return lambda *arguments, **members: self.begin(name, *arguments, **members).result()

    def work(self, handler, **options):
        return self.begin("work", lambda it: asyncio.to_thread(handler, it), **options).result()

    def close(self):
        async def end():
            others = asyncio.all_tasks() - {asyncio.current_task()}
            for task in others:
                task.cancel()
            await asyncio.gather(*others, return_exceptions=True)
            await self.client.aclose()

        asyncio.run_coroutine_threadsafe(end(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()


@pytest.fixture
def running(server):
    """A server with no routes. Its store must be sound at the end."""
    server.project.configure()
    server.start()
    yield server
    if server.command.running:
        server.admin.hang_up()
        server.assert_sound()


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request, running):
    """Makes clients, by default the admin's of the running server."""
    kind = {"blocking": bailiff.Client, "asyncio": OnLoop}[request.param]
    with contextlib.ExitStack() as clients:

        def make(servers=None, **options):
            client = kind(servers or running.url, **{"token": running.admin.token} | options)
            return clients.enter_context(contextlib.closing(client))

        yield make


@pytest.fixture
def meddler(running):
    """Makes proxies to the running server."""
    with contextlib.ExitStack() as made:
        yield lambda *meddle: made.enter_context(contextlib.closing(Meddler(running, *meddle)))
