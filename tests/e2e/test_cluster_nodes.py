"""Worker nodes of one server on SQLite. Every lease here outlasts its test."""

import json

import pytest
from harness import PASS, Reply, wait_until
from provider import KEY, Provider, error, says, stored_bytes
from server import answer

from cluster import fates

SECRET = "marker-in-a-nodes-variable"


@pytest.fixture
def server(cluster):
    return cluster.add_server()


@pytest.fixture
def node(cluster, api):
    return cluster.add_node().start()


def held_on(node, api, resource_id="letter", **fields):
    """The id of a handoff whose call is running on the node."""
    handoff_id = api.ask(resource_id, target_worker_class="slow", **fields)
    wait_until(lambda: resource_id in node.project.asked(), f"{node.name} to start the call")
    return handoff_id


def rows(text):
    return [line.split() for line in text.splitlines()]


def test_work_runs_on_the_node_and_its_provenance_says_so(cluster, server, api):
    waiting = api.ask("early", text="A SLIP.")
    assert api.view(waiting)["waiting"]["reason"].endswith("nodes may yet join.")

    node = cluster.add_node().start()

    view = api.await_state(waiting, "validated")
    assert (view["result"]["verdict"], fates(view)) == ("reject", [("node-1", "valid", None)])
    assert view["attempts"][0]["provenance"]["route"] == "judge"
    assert node.project.asked() == ["early"]
    callers = {entry["action"]: entry["caller"] for entry in api.entries()}
    assert callers["validated"] == "node/node-1"
    assert "node-1" in server.project.bailiff("show", "early").stdout
    announced = {"node": "node-1", "server": "server-1", "address": server.address}
    assert json.loads(wait_until(node.command.stdout.so_far, "the announcement")) == announced
    assert not node.project.database.parent.exists()
    server.assert_sound(results=1)


def test_a_large_question_and_a_large_answer_cross_whole(cluster, api):
    text, reason = "É📖 " * 120_000, "ß\n" * 200_000
    node = cluster.add_node()
    reply = json.dumps({"reason": reason, "verdict": "pass"}, ensure_ascii=False)
    node.project.configure(node.project.scripted(reply))
    node.start()

    view = api.await_state(api.ask(text=text), "validated")

    assert node.project.calls()[0].packet["question"]["input"]["text"] == text
    assert view["result"]["output"]["reason"] == reason


def test_each_node_takes_as_many_calls_as_it_has_announced(cluster, server, api):
    nodes = cluster.add_node(), cluster.add_node()
    for concurrency, node in enumerate(nodes, 1):
        node.project.configure(node.project.route("held", concurrency=concurrency))
        node.start()
    handoffs = [api.ask(f"chapter-{number}") for number in range(5)]

    wait_until(lambda: [len(node.project.calls()) for node in nodes] == [1, 2], "three calls")

    assert [(n["running"], n["capacity"]) for n in api.get_cluster()["nodes"]] == [(1, 1), (2, 2)]
    assert [api.view(each)["state"] for each in handoffs] == 3 * ["leased"] + 2 * ["queued"]
    for node in nodes:
        node.project.let_answer()
    assert [len(api.await_state(each, "validated")["attempts"]) for each in handoffs] == 5 * [1]


def test_a_nodes_keys_reach_neither_the_servers_store_nor_any_log(cluster, server):
    api = server.start("--log-level", "debug")
    node = cluster.add_node()
    project = node.project
    project.environment["REVIEW_KEY"] = SECRET
    careless = Reply(stderr=f"The key {SECRET} was refused.", status=1)
    provider = Provider(project)
    try:
        replies = (error(500, f"The key {KEY} broke something."), says())
        project.configure(
            project.scripted(careless, PASS, env=["REVIEW_KEY"]),
            provider.route("openai", *replies, classes=["model"]),
        )
        node.start("--log-level", "debug")
        asked = [api.ask(name, target_worker_class=name) for name in ("reviewer", "model")]
        by_command, by_model = (api.await_state(each, "validated") for each in asked)
    finally:
        provider.close()

    assert "The key $REVIEW_KEY was refused." in by_command["attempts"][0]["detail"]
    assert "broke something" in by_model["attempts"][0]["detail"]
    assert provider.requests()[0].headers["Authorization"] == f"Bearer {KEY}"
    stored = stored_bytes(server.project).decode(errors="replace")
    assert "It reads well." in stored
    for text in (stored, server.output(), node.output(), json.dumps(api.list_routes())):
        assert SECRET not in text
        assert KEY not in text


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_node_finds_its_server_again_and_loses_no_call(server, api, node, end):
    done_meanwhile = held_on(node, api, "first")
    still_running = held_on(node, api, "second")

    getattr(server, end)()
    node.await_logged("disconnected")
    node.project.let_answer("first")
    api = server.start()

    assert fates(api.await_state(done_meanwhile, "validated")) == [("node-1", "valid", None)]
    assert fates(api.view(still_running)) == [("node-1", "active", None)]
    node.project.let_answer()
    assert fates(api.await_state(still_running, "validated")) == [("node-1", "valid", None)]
    api.await_state(api.ask("third"), "validated")
    assert node.project.asked() == ["first", "second", "third"]


def test_a_node_may_start_before_its_server(cluster, server):
    node = cluster.add_node()
    node.launch()
    assert "refused" in node.await_logged("cannot join")["cause"]

    api = server.start()

    assert fates(api.await_state(api.ask(), "validated")) == [("node-1", "valid", None)]


def test_a_node_that_is_stopped_finishes_its_calls_and_takes_no_more(server, api, node):
    running = held_on(node, api)

    node.command.process.terminate()
    server.await_member(node, "draining")
    later = api.ask("later")
    node.project.let_answer()

    node.command.finish(0)
    assert fates(api.view(running)) == [("node-1", "valid", None)]
    assert (api.view(later)["state"], api.view(later)["attempts"]) == ("queued", [])
    assert server.await_member(node, "left")["running"] == 0
    assert server.logged("node lost") == []


def test_a_call_that_outlasts_the_drain_is_stopped_and_does_not_count(cluster, api):
    node = cluster.add_node().start("--drain-ms", 100)
    handoff_id = held_on(node, api, policy={"max_attempts": 1})

    node.command.process.terminate()

    node.command.finish(0)
    node.project.await_no_processes()
    view = api.await_state(handoff_id, "queued")
    assert fates(view) == [("node-1", "released", "stopped")]


def test_a_cancel_stops_the_call_on_the_node(api, node):
    handoff_id = held_on(node, api)

    api.cancel(handoff_id=handoff_id)

    reviewer = int(node.project.calls()[0].file.stem)
    wait_until(lambda: reviewer not in node.project.processes(), "the reviewer to end")
    assert [status for _, status, _ in fates(api.view(handoff_id))] == ["cancelled"]
    assert node.command.running


def test_a_killed_nodes_attempt_goes_to_another_node_and_does_not_count(cluster, server, api, node):
    handoff_id = held_on(node, api, policy={"max_attempts": 1})
    cluster.add_node().start().project.let_answer()

    node.kill()

    view = api.await_state(handoff_id, "validated")
    assert fates(view) == [("node-1", "released", "node_lost"), ("node-2", "valid", None)]
    assert server.await_member(node, "lost")["running"] == 0
    node.project.await_no_processes()


def test_a_node_that_is_started_again_does_not_keep_the_attempts_of_its_last_life(api, node):
    handoff_id = held_on(node, api)

    node.kill()
    node.start().project.let_answer()

    view = api.await_state(handoff_id, "validated")
    assert fates(view) == [("node-1", "released", "node_lost"), ("node-1", "valid", None)]


def test_an_attempt_comes_back_from_a_node_that_died_with_its_server(server, api, node):
    handoff_id = held_on(node, api)

    server.kill()
    node.kill()
    api = server.start()

    assert fates(api.view(handoff_id)) == [("node-1", "active", None)]
    assert server.await_member(node, "away")["running"] == 1
    lease = api.lease(worker_class="slow")
    assert lease["handoff_id"] == handoff_id
    assert fates(api.view(handoff_id))[0] == ("node-1", "released", "node_lost")


def test_a_frozen_node_loses_its_attempts_and_is_fenced_when_it_returns(server, api, node):
    answered = held_on(node, api, "answered", text="A SLIP.")
    unanswered = held_on(node, api, "unanswered")
    first, second = (int(call.file.stem) for call in node.project.calls())

    node.freeze()
    node.project.let_answer("answered")
    wait_until(lambda: first not in node.project.processes(), "the reviewer to answer")
    leases = {each["handoff_id"]: each for each in (api.lease(worker_class="slow") for _ in "ab")}
    api.complete(**answer(leases[answered]))
    server.await_member(node, "lost")
    node.thaw()

    server.await_member(node, "working")
    wait_until(lambda: second not in node.project.processes(), "the stale call to be stopped")
    wait_until(lambda: api.view(answered)["flags"] == ["discarded_negative"], "the late reject")
    lost = ("node-1", "released", "node_lost")
    assert api.view(answered)["result"]["verdict"] == "pass"
    assert fates(api.view(answered)) == [lost, (None, "valid", None)]
    assert fates(api.view(unanswered)) == [lost, (None, "active", None)]
    assert fates(api.await_state(api.ask("later"), "validated")) == [("node-1", "valid", None)]
    server.assert_sound(results=2)


def test_a_second_node_with_the_same_certificate_does_not_displace_the_first(cluster, api, node):
    handoff_id = held_on(node, api)
    twin = cluster.add_node()
    twin.certificate = node.certificate

    twin.launch()

    assert "node-1 is connected already" in twin.await_logged("cannot join")["cause"]
    node.project.let_answer()
    assert fates(api.await_state(handoff_id, "validated")) == [("node-1", "valid", None)]
    assert (len(node.logged("joined")), twin.logged("joined")) == (1, [])


def test_status_lists_the_members_and_what_they_do(cluster, server, api):
    def status(*arguments):
        return server.project.bailiff("cluster", "status", *arguments)

    assert "No node has joined" in status().stdout
    node = cluster.add_node().start()
    held_on(node, api)

    shown = rows(status().stdout)
    listed = cluster.remotely("cluster", "status", "--json").value

    assert ["server-1", "active", server.address, "-"] in shown
    since = listed["nodes"][0]["since"]
    assert ["node-1", "working", "127.0.0.1", "1", "of", "8", since, "judge,", "held"] in shown
    assert listed == {
        "epoch": None,
        "servers": [{"name": "server-1", "state": "active", "address": server.address}],
        "nodes": [
            {"name": "node-1", "state": "working", "since": since, "address": "127.0.0.1"}
            | {"routes": ["judge", "held"], "capacity": 8, "running": 1}
        ],
    }
    routes = api.list_routes()["routes"]
    assert [(r["node"], r["name"], r["running"]) for r in routes] == [
        ("node-1", "judge", 0),
        ("node-1", "held", 1),
    ]
    assert server.caller("worker", "work").refused("get_cluster") == (403, "forbidden")
    server.stop()
    assert "No cluster is running" in status().stdout


def test_a_node_that_could_do_nothing_says_why(cluster, server):
    node = cluster.add_node()

    assert "HOST:PORT" in node.launch(join=f"http://{server.address}").finish(2).stderr
    node.project.configure()
    assert "has no routes" in node.launch().finish(2).stderr
    (node.project.folder / "bailiff.yaml").unlink()
    assert "no bailiff.yaml" in node.launch().finish(2).stderr
