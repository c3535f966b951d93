"""MCP as raw JSON-RPC: `bailiff mcp` on stdio, and `/mcp` on a server."""

import itertools
import json
import subprocess
import time

import pytest
from harness import wait_until
from server import PASSED, REJECTED, answer, held, job

MODERN = "2026-07-28"
EARLIER = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"]
WORK = {"claim", "get_attempt", "heartbeat", "complete", "fail", "release"}
RELAY = {"relay_export", "relay_import"}
OBSERVE = {
    *("get_handoff", "list_handoffs", "list_effects", "get_session", "get_budget"),
    *("list_routes", "list_events", "journal", "get_history", "export", "check_bundle"),
    "get_standing",
}
MANAGE = OBSERVE | {
    *("submit", "estimate", "cancel", "retry", "consume", "consume_event", "ack"),
    *("put_session", "post_event", "appeal"),
}
INDEPENDENT = {"rubric": ["No slips."], "input": "Mira left.", "independent_gate": True}
FIVE_MINUTES_MS = 300_000
MAX_MESSAGE_BYTES = 16 << 20
PING = b'{"jsonrpc": "2.0", "id": "ping", "method": "ping"}'
PONG = {"jsonrpc": "2.0", "id": "ping", "result": {}}


def modern(version=MODERN):
    prefix = "io.modelcontextprotocol/"
    return {"_meta": {prefix + "protocolVersion": version, prefix + "clientCapabilities": {}}}


def body_of(reply, is_error=False):
    """What a tool returned."""
    result = reply["result"]
    (block,) = result["content"]
    body = json.loads(block["text"])
    assert result["isError"] == is_error, body
    assert result.get("structuredContent") == (None if is_error else body)
    return body


class Agent:
    """A client. Its transport supplies `send` and `reply_to`."""

    numbers = itertools.count(1)

    def begin(self, method, /, **params):
        number = next(self.numbers)
        self.send({"jsonrpc": "2.0", "id": number, "method": method, "params": params})
        return number

    def request(self, method, /, **params):
        return self.reply_to(self.begin(method, **params))

    def begin_call(self, tool, /, **arguments):
        return self.begin("tools/call", name=tool, arguments=arguments)

    def call(self, tool, /, **arguments):
        return body_of(self.reply_to(self.begin_call(tool, **arguments)))

    def problem(self, tool, /, **arguments):
        return body_of(self.reply_to(self.begin_call(tool, **arguments)), is_error=True)

    def cancel(self, number):
        params = {"requestId": number}
        self.send({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": params})

    def tools(self):
        return {tool["name"] for tool in self.request("tools/list")["result"]["tools"]}

    def ask(self, resource_id="letter", **fields):
        return self.call("submit", **job(resource_id, **fields))["handoff_id"]

    def view(self, handoff_id, **members):
        return self.call("get_handoff", handoff_id=handoff_id, **members)

    def leases(self, **members):
        return self.call("claim", worker_class="reviewer", **members)["attempts"]

    def lease(self):
        (only,) = wait_until(lambda: self.leases(wait_ms=FIVE_MINUTES_MS), "a lease")
        return only


class OnStdio(Agent):
    def __init__(self, project, role, *arguments, **options):
        self.command = project.start(
            "mcp", "--role", role, *arguments, stdin=subprocess.PIPE, **options
        )
        self.stdin = self.command.process.stdin

    def write(self, data):
        self.stdin.write(data)
        self.stdin.flush()

    def send(self, message):
        self.write(json.dumps(message).encode() + b"\n")

    def messages(self):
        return [json.loads(line) for line in self.command.stdout.so_far().split("\n")[:-1]]

    def reply_to(self, number):
        def replies():
            return [message for message in self.messages() if message["id"] == number]

        wait_until(lambda: replies() or not self.command.running, f"the reply to {number}")
        assert replies(), self.command.stderr.whole()
        (only,) = replies()
        return only

    def leave(self):
        self.stdin.close()
        return self.command.finish()

    def kill(self):
        self.command.kill()
        self.stdin.close()


class OnHttp(Agent):
    def __init__(self, server, token):
        self.connection = server.connect()
        self.headers = {"Authorization": f"Bearer {token}"} if token else {}

    def send(self, message, method="POST"):
        self.connection.request(method, "/mcp", json.dumps(message).encode(), self.headers)

    def receive(self):
        response = self.connection.getresponse()
        return response.status, json.loads(response.read() or "null")

    def reply_to(self, number):
        status, reply = self.receive()
        assert (status, reply.get("id")) == (200, number), reply
        return reply


@pytest.fixture
def start(project):
    """Starts `bailiff mcp` in a folder that has no routes."""
    project.configure()
    agents = []

    def start(role, *arguments, **options):
        agents.append(OnStdio(project, role, *arguments, **options))
        return agents[-1]

    yield start
    for agent in agents:
        agent.stdin.close()


@pytest.fixture(params=["stdio", "http"])
def pair(request, start):
    """A manager and a worker."""
    if request.param == "stdio":
        return start("manager"), start("worker")
    server = request.getfixturevalue("server")
    server.start()
    return tuple(OnHttp(server, server.caller(s, s).token) for s in ("manage", "work"))


# Sharing a data folder.


@pytest.mark.parametrize("ending", ["leave", "kill"])
@pytest.mark.parametrize("first", ["manager", "worker"])
@pytest.mark.parametrize("holder", ["manager", "worker"])
def test_either_agent_may_go_first(project, start, holder, first, ending):
    names = {"manager": "drafter", "worker": "critic"}
    agents = {role: start(role, "--name", name) for role, name in names.items()}
    if holder == "worker":
        assert agents["worker"].leases() == []
    handoff_id = agents["manager"].ask(job=INDEPENDENT)
    lease = agents["worker"].lease()

    if first == "manager":
        getattr(agents["manager"], ending)()
        agents["worker"].call("complete", **answer(lease, REJECTED))
        agents["manager"] = start("manager", "--name", "drafter")
    else:
        agents["worker"].call("complete", **answer(lease, REJECTED))
        getattr(agents["worker"], ending)()

    taken = agents["manager"].call("consume", handoff_id=handoff_id, consumer="editor")
    assert (taken["status"], taken["result"]["output"]) == ("consumed", REJECTED)
    entries = agents["manager"].call("journal")["entries"]
    callers = {entry["action"]: entry["caller"] for entry in entries}
    assert (callers["submitted"], callers["validated"]) == ("local/drafter", "local/critic")
    project.assert_sound(handoffs=1, results=1, receipts=1)


@pytest.mark.parametrize("ending", ["leave", "kill"])
def test_a_wait_outlives_the_holder(start, ending):
    holder, worker = start("manager"), start("worker")
    holder.call("list_handoffs")
    assert worker.leases() == []
    number = worker.begin_call("claim", worker_class="reviewer", wait_ms=FIVE_MINUTES_MS)
    worker.request("ping")
    getattr(holder, ending)()
    handoff_id = start("manager").ask()
    assert [a["handoff_id"] for a in body_of(worker.reply_to(number))["attempts"]] == [handoff_id]


@pytest.mark.parametrize("ending", ["leave", "kill"])
def test_a_lease_belongs_to_its_name(start, ending):
    worker = start("worker", "--name", "critic")
    assert worker.leases() == []
    start("manager").ask()
    lease = worker.lease()
    getattr(worker, ending)()
    assert start("worker").problem("complete", **answer(lease))["code"] == "lease_lost"
    again = start("worker", "--name", "critic")
    assert held(again.call("get_attempt", attempt_id=lease["attempt_id"])) == held(lease)
    assert again.call("complete", **answer(lease))["verdict"] == "pass"


def test_a_worker_with_no_name_gives_its_leases_back_as_it_leaves(start):
    manager, worker = start("manager"), start("worker")
    handoff_id = manager.ask()
    worker.lease()
    worker.leave()
    assert [each["status"] for each in manager.view(handoff_id)["attempts"]] == ["released"]


def test_an_author_is_not_given_its_own_job(start):
    handoff_id = start("manager", "--name", "drafter").ask(job=INDEPENDENT)
    assert start("worker", "--name", "drafter").leases(worker_session_id="elsewhere") == []
    other = start("worker")
    assert other.leases(worker_session_id="draft") == []
    assert other.lease()["handoff_id"] == handoff_id


def test_a_manager_alone_gets_its_answer_from_a_route(project, start):
    project.configure(project.route("judge"))
    manager = start("manager")
    view = manager.view(manager.ask(), wait_ms=FIVE_MINUTES_MS)
    assert (view["result"]["verdict"], view.get("status")) == ("pass", None)


def test_a_server_takes_the_folder_over_from_an_agent(server, start):
    manager = start("manager")
    handoff_id = manager.ask()
    api = server.start()
    api.complete(**answer(api.lease()))
    assert manager.view(handoff_id)["result"]["verdict"] == "pass"


def test_a_probe_starts_no_attempt_and_makes_no_store(project, start):
    def probe(role):
        agent = start(role)
        agent.request("server/discover", **modern())
        agent.request("initialize", protocolVersion=EARLIER[0], capabilities={})
        assert agent.tools()
        agent.leave()

    probe("manager")
    assert not project.database.parent.exists()
    manager = start("manager")
    handoff_id = manager.ask()
    manager.leave()
    project.configure(project.route("judge"))
    probe("manager")
    probe("worker")
    assert (project.show(handoff_id)["attempts"], project.calls()) == ([], [])


def test_through_a_server(project, server, start):
    api = server.start()

    def remote(role, token):
        environment = project.environment | {"BAILIFF_TOKEN": token}
        return start(role, "--server", server.url, env=environment, cwd=project.desk)

    manager = remote("manager", server.caller("drafter", "manage").token)
    worker = remote("worker", critic := server.caller("critic", "work").token)
    handoff_id = manager.ask(job=INDEPENDENT)
    worker.call("complete", **answer(worker.lease()))
    assert manager.view(handoff_id)["askers"] == [{"session_id": "draft", "caller": "drafter"}]
    assert not (project.desk / ".bailiff").exists()
    # Both the role and the token limit it.
    assert remote("worker", api.token).tools() == WORK
    assert remote("manager", critic).problem("journal")["code"] == "forbidden"
    assert remote("manager", "wrong").problem("journal")["code"] == "unauthenticated"


def test_a_folder_that_cannot_be_used_is_a_failed_call(project, start):
    manager = start("manager", "--data", project.write("a-file", "") + "/data")
    assert "data folder" in manager.problem("journal")["detail"]
    assert manager.request("ping")["result"] == {}


# Tools.


def test_tools_are_those_of_the_role(start):
    manager, worker = start("manager"), start("worker")
    assert (manager.tools(), worker.tools()) == (MANAGE, WORK)
    for agent, tool in [(manager, "claim"), (worker, "get_handoff"), (manager, "create_token")]:
        assert agent.request("tools/call", name=tool)["error"]["code"] == -32602


def test_tools_are_those_of_the_token_and_none_grants_authority(server, api):
    expected = {"observe": OBSERVE, "manage": MANAGE, "work": WORK, "relay": RELAY}
    for scope, tools in expected.items():
        assert OnHttp(server, server.caller(scope, scope).token).tools() == tools
    admin = OnHttp(server, api.token)
    assert admin.tools() == MANAGE | WORK | RELAY
    for name in server.document.operations.keys() - admin.tools():
        assert admin.request("tools/call", name=name)["error"]["code"] == -32602, name


def test_an_agent_cannot_set_a_permission(pair):
    asking = job(permissions={"canon_write": True})
    assert pair[0].problem("submit", **asking)["code"] == "authority_required"


def test_invalid_arguments_are_a_result_that_says_where(pair):
    manager, _ = pair
    assert manager.problem("submit", **job(task_or_gate=7))["pointer"] == "/task_or_gate"
    assert manager.request("tools/call", name="journal", arguments=[])["error"]["code"] == -32602


def test_an_answer_may_be_a_string_and_its_provenance_names_the_transport(pair):
    manager, worker = pair
    handoff_id = manager.ask()
    lease = worker.lease()
    assert lease["lease_ms"] == 30 * 60_000
    worker.call("complete", **answer(lease, json.dumps(REJECTED), provenance={"model": "wren"}))
    result = manager.view(handoff_id)["result"]
    assert result["output"] == REJECTED
    assert (result["provenance"]["transport"], result["provenance"]["model"]) == ("mcp", "wren")


def test_big_integers_are_exact(pair):
    manager, worker = pair
    numbers = [2**53 + 1, 2**63 - 1, -(2**63), 2**64 - 1]
    handoff_id = manager.ask(job={"rubric": "Add them.", "input": numbers})
    lease = worker.lease()
    assert lease["question"]["input"] == numbers
    worker.call("complete", **answer(lease, PASSED | {"numbers": numbers}))
    assert manager.view(handoff_id)["result"]["output"]["numbers"] == numbers
    worker.send({"jsonrpc": "2.0", "id": 2**53 + 1, "method": "ping"})
    assert worker.reply_to(2**53 + 1)["result"] == {}


def test_a_claim_repeated_under_its_key_gets_the_same_lease(pair):
    manager, worker = pair
    manager.ask("one"), manager.ask("two")
    (first,), (second,) = (worker.leases(request_key="lost") for _ in range(2))
    assert held(first) == held(second)


# Waits and cancellation.


def test_a_long_wait_comes_back_pending_before_a_client_gives_up(server, api, start):
    handoff_id = api.ask(target_worker_class="nobody")
    calls = [
        (start("manager"), "get_handoff", {"handoff_id": handoff_id}),
        (start("worker"), "claim", {"worker_class": "reviewer"}),
        (OnHttp(server, api.token), "get_handoff", {"handoff_id": handoff_id}),
        (OnHttp(server, api.token), "claim", {"worker_class": "reviewer"}),
    ]
    began = time.monotonic()
    waits = [(a, a.begin_call(tool, wait_ms=FIVE_MINUTES_MS, **more)) for a, tool, more in calls]
    for agent, number in waits:
        assert body_of(agent.reply_to(number))["status"] == "pending"
    assert 20 < time.monotonic() - began < 60


def test_a_cancelled_claim_gives_its_lease_back(start):
    manager, worker = start("manager"), start("worker")
    number = worker.begin_call("claim", worker_class="reviewer", wait_ms=FIVE_MINUTES_MS)
    # Calls are made in order, so the first is waiting when this one is answered.
    assert worker.leases() == []
    worker.cancel(number)
    worker.request("ping")
    manager.ask(policy={"max_attempts": 1})
    other = start("worker")
    assert other.call("complete", **answer(other.lease()))["verdict"] == "pass"
    assert number not in [message["id"] for message in worker.leave().values]


@pytest.mark.parametrize("how", ["hang up", "notify"])
def test_a_claim_given_up_over_http_keeps_no_lease(server, api, how):
    token = server.caller("critic", "work").token
    worker, beside = OnHttp(server, token), OnHttp(server, token)
    handoff_id = api.ask(target_worker_class="nobody")
    number = worker.begin_call("claim", worker_class="reviewer", wait_ms=FIVE_MINUTES_MS)
    assert beside.leases() == []
    if how == "hang up":
        worker.connection.close()
    else:
        beside.cancel(number)
        assert beside.receive() == (202, None)
    assert beside.leases() == []
    api.retry(handoff_id=handoff_id, target_worker_class="reviewer")
    assert [lease["handoff_id"] for lease in api.leases(wait_ms=30_000)] == [handoff_id]


def test_the_end_of_input_finishes_writes_and_gives_waits_up(project, start):
    manager = start("manager")
    waiting = manager.begin_call("list_events", wait_ms=FIVE_MINUTES_MS)
    writing = manager.begin_call("submit", **job())
    replies = {message["id"]: message for message in manager.leave().values}
    assert waiting not in replies
    assert project.show(body_of(replies[writing])["handoff_id"])["state"] == "queued"


# The wire.


def test_stdout_holds_only_the_protocol(project, start):
    project.configure(project.route("judge"))
    manager = start("manager", "--log-level", "debug")
    manager.view(manager.ask(), wait_ms=FIVE_MINUTES_MS)
    manager.problem("get_handoff", handoff_id="absent")
    done = manager.leave()
    assert [message["jsonrpc"] for message in done.values] == ["2.0"] * 3
    assert done.stdout.count("\n") == 3
    assert done.stderr


def test_revisions(start):
    agent = start("worker")
    for wanted, given in [*zip(EARLIER, EARLIER, strict=True), ("1999-01-01", EARLIER[0])]:
        result = agent.request("initialize", protocolVersion=wanted, capabilities={})["result"]
        assert result["protocolVersion"] == given
    found = agent.request("server/discover", **modern())["result"]
    assert (found["supportedVersions"], found["resultType"]) == ([MODERN, *EARLIER], "complete")
    assert agent.request("tools/list", **modern())["result"]["cacheScope"] == "private"
    error = agent.request("tools/list", **modern("2099-01-01"))["error"]
    assert (error["code"], error["data"]["requested"]) == (-32022, "2099-01-01")
    assert agent.request("ping", **modern())["error"]["code"] == -32601
    assert agent.request("resources/list")["error"]["code"] == -32601


BAD_LINES = {
    "prose": (b"hello", -32700),
    "cut off": (PING[:-1], -32700),
    "two on a line": (PING + PING, -32700),
    "not UTF-8": (b'"\xff"', -32700),
    "NUL": (b"\0", -32700),
    "deep": (b"[" * 100_000, -32700),
    "a number": (b"7", -32600),
    "a batch": (b"[" + PING + b"]", -32600),
    "no version": (b'{"id": 1, "method": "ping"}', -32600),
    "no method": (b'{"jsonrpc": "2.0", "id": 1}', -32600),
    "a null id": (b'{"jsonrpc": "2.0", "id": null, "method": "ping"}', -32600),
    "oversized": (PING.ljust(MAX_MESSAGE_BYTES + 1), -32600),
    "a message in an oversized tail": (PING.rjust(MAX_MESSAGE_BYTES + 200_000), -32600),
}


@pytest.mark.parametrize("name", BAD_LINES)
def test_a_bad_line_gets_one_error_and_the_next_is_answered(start, name):
    line, code = BAD_LINES[name]
    agent = start("worker")
    agent.write(line + b"\n" + PING + b"\n")
    refusal, pong = agent.leave().values
    assert (refusal["error"]["code"], pong) == (code, PONG)


GOOD_LINES = {
    "CRLF": PING + b"\r\n",
    "byte order mark": b"\xef\xbb\xbf" + PING + b"\n",
    "blank lines": b"\n\r\n \n" + PING + b"\n\n",
    "no last newline": PING,
    "the longest": PING.ljust(MAX_MESSAGE_BYTES) + b"\n",
    "after a notification": b'{"jsonrpc": "2.0", "method": "notifications/new"}\n' + PING,
    "after a response": b'{"jsonrpc": "2.0", "id": 1, "result": {}}\n' + PING,
    "after an empty cancel": b'{"jsonrpc": "2.0", "method": "notifications/cancelled"}\n' + PING,
}


@pytest.mark.parametrize("name", GOOD_LINES)
def test_an_unusual_line_is_answered(start, name):
    agent = start("worker")
    agent.write(GOOD_LINES[name])
    assert agent.leave().values == [PONG]


def test_http_takes_only_a_post_with_a_token_from_its_own_origin(server, api):
    def status(token, method="POST", **headers):
        agent = OnHttp(server, token)
        agent.headers |= headers
        agent.send(json.loads(PING), method)
        return agent.receive()[0]

    assert [status(token) for token in (api.token, None, "wrong")] == [200, 401, 401]
    assert [status(api.token, method) for method in ("GET", "DELETE")] == [405, 405]
    assert status(api.token, Origin="http://elsewhere.example") == 403
    assert status(api.token, **{"MCP-Protocol-Version": "1999-01-01"}) == 400
