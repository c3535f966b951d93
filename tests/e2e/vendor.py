"""A loopback stand-in for OpenAI and Anthropic that keeps a bill, with caching and batches.

It follows the providers' guides and SDKs and shares nothing with bailiff, so its bill is a check on
bailiff's own sums. It needs only the standard library.

`hook(step, moment)` is called "before" and "after" the effect of a step, with no lock held and the
reply unsent. The steps are call, upload, list_files, create, list, poll, results, cancel and
delete. It may return HANG_UP, a Rejected, (status, body) or (status, body, headers) to take the
reply's place. At "before", the step then has no effect.
"""

import contextlib
import json
import re
import socket
import threading
from dataclasses import dataclass, field
from http.client import HTTPMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple
from urllib.parse import parse_qsl, urlsplit

import vendor_anthropic
import vendor_openai
import vendor_openai_batches
from vendor_account import Account, Rejected, count_tokens, require

__all__ = ["HANG_UP", "KEY", "Rejected", "Vendor", "count_tokens"]

# The same as in provider.py, so that one MODEL_KEY serves both.
KEY = "sk-made-up-for-tests-5f2a9c"
HANG_UP = object()
APIS = {"openai": vendor_openai, "anthropic": vendor_anthropic}
BATCH_APIS = {"openai": vendor_openai_batches, "anthropic": vendor_anthropic}
PATHS = {
    "openai": vendor_openai.PATHS + vendor_openai_batches.PATHS,
    "anthropic": vendor_anthropic.PATHS,
}


@dataclass
class Request:
    method: str
    # With its query.
    path: str
    headers: HTTPMessage
    body: bytes
    arrival: float
    step: str | None = None
    to_cache: list = field(default_factory=list, repr=False)

    @property
    def query(self):
        return dict(parse_qsl(urlsplit(self.path).query))

    @property
    def json(self):
        try:
            value = json.loads(self.body.decode())
        except ValueError:
            value = None
        require(isinstance(value, dict), "The body is not a JSON object.")
        return value


class Reply(NamedTuple):
    method: str
    path: str
    status: int
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


def unknown_path(vendor, request):
    raise Rejected(404, None, f"There is no {request.method} {request.path}.")


def look_up(request):
    """The API, the step, the function and the arguments that a request's path calls for."""
    for kind, paths in PATHS.items():
        for method, pattern, step, function in paths:
            match = re.fullmatch(pattern, urlsplit(request.path).path)
            if match and method == request.method:
                return APIS[kind], step, function, match.groups()
    kind = "anthropic" if "anthropic-version" in request.headers else "openai"
    return APIS[kind], None, unknown_path, ()


class Handler(BaseHTTPRequestHandler):
    # A client that sends "Expect: 100-continue" gets its answer only from 1.1.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        self.close_connection = True
        vendor = self.server.vendor
        if (body := self.read_body()) is None:
            return
        reply = vendor.reply_to(Request(self.command, self.path, self.headers, body, vendor.now()))
        if reply is not HANG_UP:
            self.send(*reply)

    do_GET = do_DELETE = do_POST

    def read_body(self):
        """None if the caller died before it had sent it all."""
        if self.headers["Transfer-Encoding"] != "chunked":
            length = int(self.headers.get("Content-Length", 0))
            body = self.rfile.read(length)
            return body if len(body) == length else None
        chunks = []
        while (line := self.rfile.readline()).endswith(b"\n"):
            size = int(line.partition(b";")[0], 16)
            chunks.append(self.rfile.read(size + 2)[:size])
            if size == 0:
                return b"".join(chunks)
        return None

    def send(self, status, body, headers=None):
        media_type = "application/octet-stream" if isinstance(body, bytes) else "application/json"
        if not isinstance(body, str | bytes):
            body = json.dumps(body)
        body = body.encode() if isinstance(body, str) else body
        self.server.vendor.replies.append(Reply(self.command, self.path, status, body))
        self.send_response(status)
        usual = {"Content-Type": media_type, "Content-Length": len(body), "Connection": "close"}
        for name, value in (usual | (headers or {})).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Listener(ThreadingHTTPServer):
    request_queue_size = 1024

    def finish_request(self, request, client_address):
        # Tests kill the caller.
        with contextlib.suppress(ConnectionError):
            super().finish_request(request, client_address)


class Vendor(Account):
    def __init__(self):
        super().__init__()
        self.hook = lambda step, moment: None
        self.requests = []
        self.replies = []
        self.models = {kind: [api.MODEL] for kind, api in APIS.items()}
        self._http = Listener(("127.0.0.1", 0), Handler)
        self._http.vendor = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(None,), daemon=True).start()

    def route(self, kind, **settings):
        """A route at the vendor's present prices. A setting of None is left out."""
        prices = self.prices
        route = {
            "name": kind,
            "kind": kind,
            "classes": ["reviewer"],
            "base_url": f"{self.url}/v1" if kind == "openai" else self.url,
            "model": APIS[kind].MODEL,
            "api_key_env": "MODEL_KEY",
            "price": {
                "input_per_million": float(prices.input),
                "output_per_million": float(prices.output),
                "cache_read_per_million": float(prices.input * prices.read),
                "cache_write_per_million": float(prices.input * prices.write),
            },
        } | settings
        if route["model"] not in (None, *self.models[kind]):
            self.models[kind].append(route["model"])
        return {setting: value for setting, value in route.items() if value is not None}

    def add_foreign_batch(self, kind, count):
        """Another program's batch. It runs as others do, but is not on the bill."""
        with self.lock:
            return BATCH_APIS[kind].add_foreign(self, count)

    def validate_batches(self):
        with self.lock:
            for batch in self.batches.values():
                if batch.status == "validating":
                    vendor_openai_batches.validate(self, batch)

    def end_batches(self, finished=None, status="completed"):
        """Ends each running batch, once its first `finished` requests have run, or all for None."""
        if status not in ("completed", "expired", "cancelled"):
            raise ValueError(f"A batch cannot be ended as {status}.")
        with self.lock:
            self.validate_batches()
            for batch in list(self.batches.values()):
                if not batch.ended_at:
                    BATCH_APIS[batch.kind].end(self, batch, finished, status)

    def reply_to(self, request):
        api, request.step, function, arguments = look_up(request)
        self.requests.append(request)
        try:
            api.check_key(request.headers, KEY)
        except Rejected as rejected:
            return rejected.status, api.error_body(rejected)
        if not (reply := self._ask_hook(request, "before")):
            reply = self._take_step(request, function, arguments)
            reply = self._ask_hook(request, "after") or reply
            # Not after sending, or the caller's next request could overtake the entry.
            self.remember(request.to_cache)
        return (reply.status, api.error_body(reply)) if isinstance(reply, Rejected) else reply

    def _ask_hook(self, request, moment):
        said = request.step and self.hook(request.step, moment)
        return said if said is HANG_UP or isinstance(said, tuple | Rejected) else None

    def _take_step(self, request, function, arguments):
        # Calls must overlap, since `answer` may block.
        with contextlib.nullcontext() if request.step == "call" else self.lock:
            # Time passes for all batches at once, so one that its maker forgot is billed too.
            if request.step in ("poll", "list"):
                self.validate_batches()
                if self.ends_batches:
                    self.end_batches()
            try:
                return 200, function(self, request, *arguments)
            except Rejected as rejected:
                return rejected

    def close(self):
        # This wakes the listener, which never polls, as dozens may be waiting side by side.
        with contextlib.suppress(OSError):
            self._http.socket.shutdown(socket.SHUT_RDWR)
        self._http.shutdown()
        self._http.server_close()
