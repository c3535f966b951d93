"""Configured consumers, which a test can watch, stop half-way and break."""

import base64
import hmac
import json
import select
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from harness import wait_until

SIGNING_KEY = b"thirty-two bytes to sign hooks by"
SECRET = "whsec_" + base64.b64encode(SIGNING_KEY).decode()
SCRIPT = Path(__file__).resolve().parent / "consumers/record.sh"


class CommandConsumer:
    def __init__(self, project, name):
        self.name = name
        self.folder = project.desk / name
        self.folder.mkdir()
        self.target = {"command": ["sh", str(SCRIPT), str(self.folder)]}

    def entry(self, **settings):
        """For the config."""
        return {"name": self.name, **self.target, **settings}

    def switch(self, name, on=True):
        """`fail`, `stop-before` or `stop-after`."""
        (self.folder / name).touch() if on else (self.folder / name).unlink(missing_ok=True)

    def noted(self, name):
        """The deliveries in `calls` or `effects`."""
        file = self.folder / name
        lines = file.read_bytes().split(b"\n")[:-1] if file.exists() else []
        return [json.loads(line) for line in lines]

    def keys(self, name):
        return [delivery["receipt_id"] for delivery in self.noted(name)]

    def await_noted(self, name, count=1):
        wait_until(lambda: len(self.noted(name)) >= count, f"{count} {name} of {self.name}")
        return self.noted(name)

    def close(self):
        pass


class Hook(BaseHTTPRequestHandler):
    """Does what record.sh does, but only for a request that is rightly signed."""

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers["Content-Length"]))
        if not self.is_signed():
            return self.reply(401)
        self.note("calls")
        if (self.server.folder / "fail").exists():
            return self.reply(500)
        if self.gets_past("stop-before"):
            self.note("effects")
            if self.gets_past("stop-after"):
                self.reply(204)

    def is_signed(self):
        key, timestamp = self.headers["webhook-id"], self.headers["webhook-timestamp"]
        digest = hmac.digest(SIGNING_KEY, f"{key}.{int(timestamp)}.".encode() + self.body, "sha256")
        return (
            self.headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()
            and key == json.loads(self.body)["receipt_id"]
        )

    def gets_past(self, stop):
        """False if the caller has gone meanwhile."""
        while True:
            stopped = (self.server.folder / stop).exists()
            if select.select([self.connection], [], [], 0.02 if stopped else 0)[0]:
                return False
            if not stopped:
                return True

    def note(self, name):
        with open(self.server.folder / name, "ab") as file:
            file.write(self.body + b"\n")

    def reply(self, status):
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


class UrlConsumer(CommandConsumer):
    """Until `listen`, its port refuses connections."""

    def __init__(self, project, name):
        super().__init__(project, name)
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Hook, bind_and_activate=False)
        self._http.folder = self.folder
        self._http.server_bind()
        self._thread = threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True)
        url = f"http://127.0.0.1:{self._http.server_port}/hook"
        self.target = {"url": url, "secret_env": "HOOK_SECRET"}
        project.environment["HOOK_SECRET"] = SECRET

    def listen(self):
        self._http.server_activate()
        self._thread.start()

    def close(self):
        if self._thread.is_alive():
            self._http.shutdown()
        self._http.server_close()
