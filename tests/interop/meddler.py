"""A proxy on loopback that lets a test lose, delay or replace any request or reply."""

import contextlib
import http.client
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from harness import DEADLINE_S
from server import CUT_OFF


@dataclass
class Reply:
    status: int
    body: bytes = b""
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    port: int
    at: float = field(default_factory=time.monotonic)

    @property
    def members(self):
        return json.loads(self.body or "{}")

    def forward(self):
        """The server's reply, or None if it gave none."""
        upstream = http.client.HTTPConnection("127.0.0.1", self.port, timeout=2 * DEADLINE_S)
        with contextlib.closing(upstream), contextlib.suppress(*CUT_OFF):
            upstream.request(self.method, self.path, self.body, self.headers)
            reply = upstream.getresponse()
            kept = {name: value for name, value in reply.getheaders() if name == "Retry-After"}
            return Reply(reply.status, reply.read(), kept)
        return None


class Meddler:
    """`meddle(request)` returns the reply to send, or None to hang up."""

    def __init__(self, server, meddle=Request.forward):
        self.meddle = meddle
        self.seen = []
        self.closed = threading.Event()
        meddler = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                length = int(self.headers.get("Content-Length", 0))
                body = self.rfile.read(length)
                if len(body) < length:
                    return
                request = Request(self.command, self.path, dict(self.headers), body, server.port)
                meddler.seen.append(request)
                if reply := meddler.meddle(request):
                    with contextlib.suppress(ConnectionError):
                        self.send_response_only(reply.status)
                        for header in {"Content-Length": len(reply.body), **reply.headers}.items():
                            self.send_header(*header)
                        self.end_headers()
                        self.wfile.write(reply.body)

            do_GET = do_POST = do_PUT = do_DELETE = respond

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def freeze(self):
        """From now on it takes requests and answers none."""
        self.meddle = lambda _: self.closed.wait() and None

    def to(self, ending):
        return [request for request in self.seen if request.path.endswith(ending)]

    def close(self):
        self.closed.set()
        self._http.shutdown()
        self._http.server_close()
