"""Records what is seen from outside a real server, for `bailiff sim --history` to judge."""

import itertools
import json
import signal
import time

from harness import wait_until
from server import CUT_OFF

ASKS_FOR_A_REPEAT = (429, 503)
# Every other write is safe to repeat as it is, except create_token, which cannot be repeated.
TAKES_A_KEY = {
    "submit",
    "claim",
    "cancel",
    "retry",
    "consume",
    "consume_event",
    "settle_effect",
    "put_session",
    "post_event",
}


def now_ms():
    return time.monotonic_ns() // 1_000_000


def recorded(records, client, caller, operation, members):
    """Makes one call, and writes it down whether or not it is answered."""
    record = {"type": "call", "caller": caller, "operation": operation, "request": members}
    record["began_ms"] = now_ms()
    records.append(record)
    try:
        response = client.call(operation, **members)
    finally:
        record["ended_ms"] = now_ms()
    record |= {"status": response.status, "reply": response.body}
    return response


class History:
    """A client that repeats each call until it is answered, and writes down every try.

    It also stands in for a service manager: a server that dies is started again, with no fault.
    """

    def __init__(self, server):
        self.server = server
        self.records = []
        self.deaths = 0
        self._commands = []
        self._clients = {}
        self._keys = itertools.count(1)

    def start(self, *arguments):
        self.admit("admin", self.server.start(*arguments).token)
        self._commands.append(self.server.command)

    def admit(self, caller, token):
        self._clients[caller] = self.server.client(token, validates=False)

    def call(self, operation, /, caller="admin", **members):
        """The first response that does not ask for a repeat."""
        if operation in TAKES_A_KEY:
            members["request_key"] = f"key-{next(self._keys)}"
        return wait_until(lambda: self._try(caller, operation, members), f"a reply to {operation}")

    def succeed(self, operation, /, **members):
        response = self.call(operation, **members)
        assert response.status < 300, response.body
        return response.body

    def _try(self, caller, operation, members):
        try:
            response = recorded(self.records, self._clients[caller], caller, operation, members)
        except CUT_OFF:
            self._restart()
            return None
        return None if response.status in ASKS_FOR_A_REPEAT else response

    def _restart(self):
        self.server.command.finish(-signal.SIGKILL)
        self.deaths += 1
        self.server.project.await_no_processes()
        for client in self._clients.values():
            client.hang_up()
        self.start()

    def add_reviews(self, reply):
        """The calls of routes that always give this reply."""
        # A time that is later than the true one can only make the checkers more lenient.
        self.records += [
            {"type": "review", "route": call.route, "packet": call.packet, "reply": reply}
            | {"began_ms": now_ms()}
            for call in self.server.project.calls()
        ]

    def add_effects(self, consumer, deliveries, idempotent=False):
        self.records += [
            {
                "type": "effect",
                "consumer": consumer,
                "receipt_id": delivery["receipt_id"],
                "source_id": delivery.get("handoff_id") or delivery["event_id"],
                "idempotent": idempotent,
            }
            for delivery in deliveries
        ]

    def injected(self):
        """The points at which the logs say that a fault struck, once the server has ended."""
        lines = [line for each in self._commands for line in each.stderr.whole().splitlines()]
        logged = map(json.loads, lines)
        return [entry["point"] for entry in logged if entry["message"] == "fault injected"]

    def judge(self, status=0):
        """What the checkers make of the records and the store."""
        project = self.server.project
        file = project.write("history.jsonl", "".join(json.dumps(r) + "\n" for r in self.records))
        return project.bailiff("sim", "--history", file, "--json", status=status).value
