"""Answers the program's questions with functions, as a `service` route on loopback."""

import asyncio
import contextlib
import contextvars
import hmac
import inspect
import json
import secrets
import socket
import threading
import traceback
from collections.abc import Awaitable, Mapping
from http.server import BaseHTTPRequestHandler
from typing import Any, Self, cast

from .._json import encode, sketch
from .._notices import log
from .._threads import LoopThread
from .judges import Judge

_SECRET = "BAILIFF_PYTHON_SECRET"
_HOUR_MS = 3_600_000
# A 5xx would pause the route for every item, and be tried again for a quarter of a minute.
_NO_ANSWER = 400


class Desk:
    """Only the program knows the secret, so nobody else can ask. It is handed the listening socket
    too, so nobody else can get the port and answer, even if this process dies first.
    """

    def __init__(self, judges: Mapping[str, Judge]) -> None:
        self._classes: dict[Judge, list[str]] = {}
        for worker_class, judge in judges.items():
            self._classes.setdefault(judge, []).append(worker_class)
        self._by_path = {f"/{place}": judge for place, judge in enumerate(self._classes)}
        self._secret = secrets.token_hex(32)
        self._context = contextvars.copy_context()
        self._lock = threading.Lock()
        self._logged: set[object] = set()
        # What a function raised, by the question's fingerprint.
        self.errors: dict[str, BaseException] = {}

    def __enter__(self) -> Self:
        self.listener = socket.create_server(("127.0.0.1", 0), backlog=socket.SOMAXCONN)
        self.listener.settimeout(None)
        self._loop = LoopThread(lambda: asyncio.sleep(0))
        self._doorman = threading.Thread(target=self._admit, name="bailiff-desk", daemon=True)
        self._doorman.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.listener.shutdown(socket.SHUT_RDWR)
        self._doorman.join()
        self.listener.close()
        self._loop.close()

    @property
    def variables(self) -> dict[str, str]:
        return {_SECRET: self._secret}

    def routes(self) -> list[dict[str, Any]]:
        return [
            {
                "name": judge.name,
                "kind": "service",
                "classes": self._classes[judge],
                "provider": "python",
                "url": f"http://127.0.0.1:{self.listener.getsockname()[1]}{path}",
                "secret_env": _SECRET,
                "headers": {"Authorization": {"env": _SECRET}},
                "concurrency": judge.concurrency,
                "timeout_ms": _HOUR_MS,
                # A cap in money would pass over a route with no price.
                "price": {"per_call": 0},
            }
            for path, judge in self._by_path.items()
        ]

    def _admit(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                work = (self._serve, *self.listener.accept())
                run = self._context.copy().run
                threading.Thread(target=run, args=work, name="bailiff-judge", daemon=True).start()

    def _serve(self, connection: socket.socket, address: Any) -> None:
        # The program hangs up when it is stopped.
        with connection, contextlib.suppress(OSError):
            _Request(connection, address, cast(Any, self))

    def judge_for(self, path: str, secret: str) -> Judge | None:
        is_ours = hmac.compare_digest(secret.encode(), self._secret.encode())
        return self._by_path.get(path) if is_ours else None

    def answer(self, judge: Judge, packet: Mapping[str, Any]) -> tuple[int, bytes]:
        question = packet["question"]
        answer = None
        try:
            answer = judge.function(question.get("input"), question.get("rubric"))
            if inspect.isawaitable(answer):
                waiting, answer = answer, None
                answer = self._loop.run(lambda: _awaited(waiting))
            return 200, answer.encode() if isinstance(answer, str) else encode(answer)
        except BaseException as error:
            self._note(judge, packet, error)
            # The error's words are not sent: they would be stored, and may hold a secret. What
            # there is of an answer is, so that a reject in it flags a later pass.
            partial = "" if answer is None else sketch(answer) or ""
            return _NO_ANSWER, partial.encode(errors="replace")

    def _note(self, judge: Judge, packet: Mapping[str, Any], error: BaseException) -> None:
        frames = traceback.walk_tb(error.__traceback__)
        kind = (type(error), *((frame.f_code, line) for frame, line in frames))
        with self._lock:
            self.errors[packet["fingerprint"]] = error
            is_new = kind not in self._logged
            self._logged.add(kind)
        # One bug would otherwise print a traceback for every row.
        if is_new and self.listener.fileno() >= 0:
            log.error(
                "The judge %s failed on %s.", judge.name, packet["resource_id"], exc_info=error
            )


async def _awaited(answer: Awaitable[Any]) -> Any:
    try:
        return await answer
    except (SystemExit, KeyboardInterrupt) as error:
        # These would end the loop.
        raise RuntimeError(f"The judge raised {type(error).__name__}.") from error


class _Request(BaseHTTPRequestHandler):
    # For `Expect: 100-continue`, which would hold up a long text for a second.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    timeout = 60

    def do_POST(self) -> None:
        desk = cast(Desk, self.server)
        judge = desk.judge_for(self.path, self.headers.get("Authorization", ""))
        if judge is None:
            return self.send_error(403)
        length = int(self.headers["Content-Length"])
        if len(packet := self.rfile.read(length)) < length:
            raise ConnectionAbortedError
        status, body = desk.answer(judge, json.loads(packet))
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_: Any) -> None:
        pass
