"""Drives `bailiff serve` over HTTP, and holds every reply to the server's OpenAPI document."""

import contextlib
import functools
import http.client
import json
import re
import socket
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from harness import DEADLINE_S, PASS, REJECT, handoff, wait_until
from jsonschema import Draft202012Validator

PASSED = json.loads(PASS)
REJECTED = json.loads(REJECT)
OTHER_HASH = "sha256:" + "0" * 64
# Outlasts any test.
LONG_MS = 600_000
LONGEST_WAIT_MS = 60_000
# What a client sees of a server that has died.
CUT_OFF = (ConnectionError, http.client.HTTPException)


def reserve_port():
    """A loopback socket that refuses connections, and keeps strangers off its port."""
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reserved.bind(("127.0.0.1", 0))
    return reserved


def checkpoint(version, state, session_id="draft"):
    return {"session_id": session_id, "expected_version": version, "state": state}


def job(resource_id="letter", **fields):
    """A semantic job for an outside worker, which is retried without a pause."""
    policy = {"backoff_ms": 0, "lease_ms": LONG_MS} | fields.pop("policy", {})
    return handoff(
        **{"resource_id": resource_id, "source_session_id": "draft", "policy": policy} | fields
    )


def held(lease):
    """The members that name a lease."""
    return {name: lease[name] for name in ("attempt_id", "lease_token")}


def answer(lease, output=PASSED, **members):
    return held(lease) | {"fingerprint": lease["fingerprint"], "output": output} | members


def ids(views):
    return [view["handoff_id"] for view in views]


@dataclass
class Response:
    status: int
    headers: http.client.HTTPMessage
    body: dict | str

    @property
    def refusal(self):
        assert self.status >= 400, self.body
        return self.status, self.body["code"]


class Document:
    """The OpenAPI document."""

    def __init__(self, source):
        self.source = source
        self.operations = {
            described["operationId"]: described | {"method": method.upper(), "path": path}
            for path, methods in source["paths"].items()
            for method, described in methods.items()
        }

    def _check(self, schema, body):
        Draft202012Validator(schema | {"components": self.source["components"]}).validate(body)

    def check(self, operation, status, body, media_type=None):
        """A request that names no operation can only be refused."""
        if status >= 400 or operation not in self.operations:
            self._check({"$ref": "#/components/schemas/Problem"}, body)
            assert body["status"] == status
            assert media_type in (None, "application/problem+json")
        else:
            content = self.operations[operation]["responses"][str(status)]["content"]
            self._check(content[media_type or "application/json"]["schema"], body)


class Client:
    """One keep-alive connection with one token. Each operation is a method that must succeed."""

    def __init__(self, server, token, validates=True):
        self.server = server
        self.token = token
        self.validates = validates
        self.connection = server.connect()

    def __getattr__(self, operation):
        return functools.partial(self._succeed, operation)

    def _succeed(self, operation, /, **members):
        response = self.call(operation, **members)
        assert response.status < 300, response.body
        return response.body

    def refused(self, operation, /, **members):
        """The status and code of a call that must be refused."""
        return self.call(operation, **members).refusal

    def call(self, operation, /, **members):
        self.begin(operation, **members)
        response = self.receive(operation)
        if operation == "batch" and response.status == 200 and self.validates:
            for call, result in zip(members["operations"], response.body["results"], strict=True):
                self.server.document.check(call["op"], result["status"], result["body"])
        return response

    def begin(self, operation, /, **members):
        """Sends a call, whose reply `receive` reads."""
        described = self.server.document.operations[operation]
        path = re.sub(r"{(\w+)}", lambda m: quote(members.pop(m[1]), safe=""), described["path"])
        if "requestBody" in described:
            self._send(described["method"], path, json.dumps(members).encode())
        else:
            self._send(described["method"], f"{path}?{urlencode(members)}".removesuffix("?"))

    def request(self, method, path, body=None, headers=None, operation=None):
        self._send(method, path, body, headers)
        return self.receive(operation)

    def _send(self, method, path, body=None, headers=None):
        usual = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        self.connection.request(method, path, body, usual | (headers or {}))

    def receive(self, operation):
        return self.server.read(self.connection.getresponse(), operation, self.validates)

    def hang_up(self):
        """The next call connects anew."""
        self.connection.close()

    # Steps that many tests take.

    def ask(self, resource_id="letter", **fields):
        return self.submit(**job(resource_id, **fields))["handoff_id"]

    def leases(self, **members):
        terms = {"worker_class": "reviewer", "worker_session_id": "desk"} | members
        return self.claim(**terms)["attempts"]

    def lease(self, **members):
        (only,) = self.leases(**{"wait_ms": LONGEST_WAIT_MS} | members)
        return only

    def decided(self, resource_id="letter", output=PASSED, **fields):
        """The id of a new handoff that has this result."""
        handoff_id = self.ask(resource_id, **fields)
        lease = self.lease()
        assert lease["handoff_id"] == handoff_id
        self.complete(**answer(lease, output))
        return handoff_id

    def view(self, handoff_id):
        return self.get_handoff(handoff_id=handoff_id)

    def await_state(self, handoff_id, state):
        def reached():
            view = self.view(handoff_id)
            return view["state"] == state and view

        return wait_until(reached, f"{handoff_id} to be {state}")

    def whole(self, operation, name, **members):
        """Every page of a list."""
        items, place = [], {}
        while True:
            page = self._succeed(operation, **{"limit": 1000} | members | place)
            items += page[name]
            if page["next_cursor"] is None:
                return items
            place = {"cursor": page["next_cursor"]}

    def entries(self):
        return self.whole("journal", "entries")

    def measures(self):
        lines = [line for line in self.metrics().splitlines() if not line.startswith("#")]
        return {name: float(value) for name, value in (line.rsplit(" ", 1) for line in lines)}


class Server:
    """`bailiff serve` in a project's folder. It keeps its port from one start to the next."""

    def __init__(self, project):
        self.project = project
        self.tls = None
        self.document = None
        self._reserved = reserve_port()
        self.host = "127.0.0.1"
        self.port = self._reserved.getsockname()[1]
        self._connections = []

    def start(self, *arguments, **options):
        """Returns the admin's client. The options are those of Popen."""
        announced = self.launch(*arguments, **options)
        self.token_file = self.project.folder / announced["admin_token_file"]
        if self.document is None:
            self.meet(self.token_file.read_text().strip())
        return self.admin

    def launch(self, *arguments, **options):
        """Returns what the server announces."""
        listen = ("--listen", f"{self.host}:{self.port}")
        self.command = self.project.start("serve", *listen, "--json", *arguments, **options)
        stdout = self.command.stdout
        wait_until(lambda: "\n" in stdout.so_far() or not self.command.running, "the server")
        assert self.command.running, self.command.stderr.whole()
        announced = json.loads(stdout.so_far())
        self.url = announced["url"]
        return announced

    def meet(self, admin_token):
        self.admin = Client(self, admin_token, validates=False)
        self.document = Document(self.admin.request("GET", "/openapi.json").body)
        self.admin.validates = True

    def kill(self):
        self.command.kill()
        self.admin.hang_up()

    def stop(self):
        self.command.process.terminate()
        self.admin.hang_up()
        return self.command.finish()

    def crash_and_restart(self):
        self.kill()
        self.start()

    def connect(self):
        kind = http.client.HTTPConnection
        if self.tls:
            kind = functools.partial(http.client.HTTPSConnection, context=self.tls)
        # Longer than the longest poll.
        connection = kind(self.host, self.port, timeout=2 * DEADLINE_S)
        self._connections.append(connection)
        return connection

    def client(self, token=None, **options):
        return Client(self, token or self.admin.token, **options)

    def caller(self, name, *scopes, **limits):
        """A client with a new token."""
        return self.client(self.admin.create_token(name=name, scopes=scopes, **limits)["token"])

    def at_once(self, calls):
        """Makes each (operation, members) on a connection of its own."""
        with ThreadPoolExecutor(len(calls)) as pool:
            return list(pool.map(lambda call: self.client().call(call[0], **call[1]), calls))

    def raw(self, data):
        """A socket on which these bytes have been sent."""
        connection = self.connect()
        connection.connect()
        connection.sock.sendall(data)
        return connection.sock

    def head(self, line, *headers):
        """The head of a request by the admin."""
        usual = ["Host: 127.0.0.1", f"Authorization: Bearer {self.admin.token}"]
        return "\r\n".join([f"{line} HTTP/1.1", *usual, *headers, "", ""]).encode()

    def reply_on(self, sock, operation=None):
        reply = http.client.HTTPResponse(sock)
        reply.begin()
        return self.read(reply, operation)

    def read(self, reply, operation, validates=True):
        media_type = reply.headers.get_content_type()
        with contextlib.closing(reply):
            text = reply.read().decode()
        body = json.loads(text) if media_type.endswith("json") else text
        if validates:
            self.document.check(operation, reply.status, body, media_type)
        return Response(reply.status, reply.headers, body)

    def assert_sound(self, **counts):
        report = self.admin.check()
        assert report["faults"] == []
        assert {name: report[name] for name in counts} == counts

    def close(self):
        for connection in [*self._connections, self._reserved]:
            connection.close()
