"""Two servers on one PostgreSQL."""

import json

import pytest
from consumer import CommandConsumer
from harness import REVIEWERS, endings, statuses, wait_until
from postgres import PASSWORD_MARKER
from server import LONGEST_WAIT_MS, REJECTED, answer, checkpoint, held, ids, job

from cluster import fates

# No stall of a busy machine ends this tenure.
STEADY = ("--tenure-ms", 20_000)
BRIEF = ("--tenure-ms", 2000)
UNAVAILABLE = (503, "store_unavailable")


@pytest.fixture
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def servers(database, cluster):
    """They are yet to be started. Whatever the test does, they must not give the password away."""
    cluster.database = database
    yield cluster.add_server(), cluster.add_server()
    for server in cluster.servers:
        assert PASSWORD_MARKER not in server.output()
        files = [file for file in server.project.folder.rglob("*") if file.is_file()]
        assert [file for file in files if PASSWORD_MARKER.encode() in file.read_bytes()] == []


def start(servers, tenure):
    """The first becomes active. The second, if it takes over, stays so."""
    first, second = servers
    first.start(*tenure)
    second.start(*STEADY if tenure == STEADY else ("--tenure-ms", 6000))
    first.await_member(second, "standby")
    return servers


def await_active(server):
    """Its epoch."""
    server.await_member(server, "active")
    return server.admin.get_cluster()["epoch"]


def serve(server, url, status):
    return server.project.bailiff("serve", "--listen", "127.0.0.1:0", "--store", url, status=status)


def end_connections(database):
    ended = database.sql(
        "SELECT pg_terminate_backend(pid, 60000) FROM pg_stat_activity"
        f" WHERE usename = '{database.name}'"
    )
    assert set(ended) == {"t"}


def in_each_commit(database, statement):
    database.sql(
        "CREATE FUNCTION public.extra() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER"
        f" AS $$ BEGIN {statement}; RETURN NULL; END $$",
        "CREATE TRIGGER extra AFTER INSERT ON journal EXECUTE FUNCTION public.extra()",
    )


# A standby.


def test_a_standby_passes_every_call_to_the_active_server(cluster, servers):
    active, standby = start(servers, STEADY)
    api = standby.admin

    handoff_id = api.decided()
    terms = {"consumer": "editor", "checkpoint": checkpoint(0, {"é": "📖"}), "request_key": "once"}
    delivery = api.consume(handoff_id=handoff_id, **terms)

    assert active.admin.consume(handoff_id=handoff_id, **terms) == delivery
    assert api.view(handoff_id) == active.admin.view(handoff_id)
    assert api.get_session(session_id="draft")["state"] == {"é": "📖"}
    assert api.refused("get_handoff", handoff_id="absent") == (404, "not_found")
    large = api.ask("large", text="long " * 200_000)
    assert api.view(large)["question"]["input"]["text"] == "long " * 200_000
    results = api.batch(operations=[{"op": "submit", "body": job("batched")}])["results"]
    assert [result["status"] for result in results] == [201]
    assert standby.is_ready()
    assert standby.project.listed() == active.project.listed()
    standby.assert_sound(handoffs=3, receipts=1)
    assert (standby.announced["stands_by_for"], standby.announced["admin_token_file"]) == (
        "server-1",
        None,
    )
    shown = cluster.remotely("cluster", "status", servers=[standby]).stdout
    assert [line.split() for line in shown.splitlines()[1:3]] == [
        ["server-1", "active", active.address, str(api.get_cluster()["epoch"])],
        ["server-2", "standby", "127.0.0.1", "-"],
    ]


def test_a_wait_through_a_standby_lasts_until_there_is_news(servers):
    active, standby = start(servers, STEADY)
    handoff_id = active.admin.ask(target_worker_class="other")
    asker, worker = standby.client(), standby.client()
    asker.begin("get_handoff", handoff_id=handoff_id, wait_ms=LONGEST_WAIT_MS)
    worker.begin("claim", worker_class="reviewer", worker_session_id="w", wait_ms=LONGEST_WAIT_MS)

    # Longer than the silence after which the servers would give each other up.
    assert standby.admin.leases(worker_class="idle", wait_ms=6000) == []
    active.admin.complete(**answer(active.admin.lease(worker_class="other")))
    later = active.admin.ask("later")

    assert asker.receive("get_handoff").body["state"] == "validated"
    assert ids(worker.receive("claim").body["attempts"]) == [later]


def test_a_token_has_the_same_authority_at_a_standby(servers):
    active, standby = start(servers, STEADY)
    author = standby.caller("author", "manage", resource_prefix="novel/")
    worker = standby.caller("worker", "work")
    handoff_id = author.ask("novel/1", private={"expected": "pass"})
    lease = worker.lease()

    assert author.refused("submit", **job("diary/1")) == (403, "forbidden")
    assert author.refused("create_token", name="more", scopes=["admin"]) == (403, "forbidden")
    assert worker.refused("submit", **job("novel/2")) == (403, "forbidden")
    assert standby.client("unknown").refused("get_caller") == (401, "unauthenticated")
    assert standby.admin.refused("complete", **answer(lease)) == (409, "lease_lost")
    assert author.view(handoff_id)["private"] == {"expected": "pass"}
    assert standby.admin.view(handoff_id).get("private") is None
    active.client(worker.token).complete(**answer(lease))
    callers = {entry["action"]: entry["caller"] for entry in active.admin.entries()}
    assert (callers["submitted"], callers["validated"]) == ("author", "worker")

    worker.begin("claim", worker_class="reviewer", worker_session_id="w", wait_ms=LONGEST_WAIT_MS)
    active.admin.revoke_token(name="worker")
    author.ask("novel/3")
    assert worker.receive("claim").refusal == (401, "unauthenticated")
    assert standby.client(worker.token).refused("get_caller") == (401, "unauthenticated")


def test_a_standby_starts_no_call_and_sends_a_node_on_to_the_active_server(cluster, servers):
    for server in servers:
        server.project.configure(server.project.route("judge", classes=["local"]))
    active, standby = start(servers, STEADY)

    node = cluster.add_node().start(join=standby.address)

    assert node.logged("joined")[0]["server"] == "server-1"
    for name in ("local", "reviewer"):
        standby.admin.await_state(standby.admin.ask(name, target_worker_class=name), "validated")
    assert [each.project.asked() for each in (active, standby, node)] == [
        ["local"],
        [],
        ["reviewer"],
    ]


def test_without_certificates_a_standby_says_that_it_cannot_pass_calls_on(servers):
    active, standby = servers
    active.certificate = standby.certificate = None
    handoff_id = active.start(*BRIEF).ask()
    standby.start(*BRIEF)

    response = standby.admin.call("get_handoff", handoff_id=handoff_id)

    assert response.refusal == UNAVAILABLE
    assert "--cluster-cert" in response.body["detail"]
    assert int(response.headers["Retry-After"]) > 0
    assert not standby.is_ready()
    active.kill()
    standby.await_ready()
    assert standby.admin.view(handoff_id)["state"] == "queued"


# Taking over.


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_a_standby_takes_over_and_the_leases_of_workers_and_nodes_survive(cluster, servers, fault):
    for server in servers:
        server.project.configure(server.project.route("held", classes=["local"]))
    active, standby = start(servers, BRIEF)
    node = cluster.add_node().start()
    epoch = await_active(active)
    api = active.admin
    decided = api.ask("decided")
    api.await_state(decided, "validated")
    terms = {"handoff_id": decided, "consumer": "editor", "request_key": "once"}
    delivery = api.consume(**terms)
    by_worker = api.ask("by-worker", target_worker_class="outside")
    lease = api.lease(worker_class="outside")
    by_node = api.ask("by-node", target_worker_class="slow")
    by_server = api.ask("by-server", target_worker_class="local")
    wait_until(lambda: "by-node" in node.project.asked(), "the node's call")
    active.project.await_calls(1)

    getattr(active, fault)()

    assert await_active(standby) > epoch
    api = standby.admin
    assert api.consume(**terms) == delivery
    api.heartbeat(**held(lease))
    api.complete(**answer(lease))
    assert statuses(api.view(by_worker)) == ["valid"]
    for member in (node, standby):
        member.project.let_answer()
    assert fates(api.await_state(by_node, "validated")) == [("node-1", "valid", None)]
    assert endings(api.await_state(by_server, "validated")) == [
        ("held", "released", "restart"),
        ("held", "valid", None),
    ]
    standby.assert_sound(results=4, receipts=1)


def test_a_server_that_is_stopped_hands_over_without_its_tenure_running_out(servers):
    active, standby = servers
    # A standby that waited for this would fail the test.
    handoff_id = active.start("--tenure-ms", 600_000).ask()
    standby.start(*BRIEF)

    active.stop()

    await_active(standby)
    assert standby.admin.view(handoff_id)["state"] == "queued"
    active.start(*BRIEF)
    assert active.announced["stands_by_for"] == "server-2"


def test_a_deposed_server_commits_nothing_and_then_stands_by(project, servers):
    repair = CommandConsumer(project, "repair")
    for server in servers:
        routes = [server.project.route("held", classes=["local"])]
        consumers = [repair.entry(polarity=["negative"])]
        server.project.write("bailiff.yaml", {"routes": routes, "consumers": consumers})
    deposed, successor = start(servers, BRIEF)
    by_worker = deposed.admin.ask("by-worker")
    stale = deposed.admin.lease()
    by_server = deposed.admin.ask("by-server", text="A SLIP.", target_worker_class="local")
    deposed.project.await_calls(1)
    late = deposed.client()
    late.get_caller()

    deposed.freeze()
    # On waking it finds two rejects, for attempts that it takes to be running.
    deposed.project.let_answer()
    late.begin("complete", **answer(stale, REJECTED))
    epoch = await_active(successor)
    api = successor.admin
    for handoff_id in (by_worker, by_server):
        api.cancel(handoff_id=handoff_id)
    before = api.entries()
    deposed.thaw()

    assert late.receive("complete").refusal in (UNAVAILABLE, (409, "lease_lost"))
    deposed.await_logged("no longer active")
    successor.await_member(deposed, "standby")
    deposed.await_ready()
    # Only its successor writes, and only if the late answer was passed on.
    written = [(entry["action"], entry["subject"]) for entry in api.entries()[len(before) :]]
    assert written in ([], [("answered_late", by_worker)])
    assert [deposed.admin.view(each)["state"] for each in (by_worker, by_server)] == [
        "cancelled"
    ] * 2
    assert deposed.admin.get_cluster()["epoch"] == epoch
    assert (deposed.project.asked(), repair.noted("calls")) == (["by-server"], [])
    successor.assert_sound(results=0)


def test_every_commit_checks_the_epoch(servers, database):
    server, _ = servers
    api = server.start(*STEADY)
    api.ask("before")
    entries = database.sql("SELECT count(*) FROM journal")

    # As a successor does. The seat is left alone, so that only a commit can find out.
    database.sql("UPDATE head SET epoch = epoch + 1")

    assert api.refused("submit", **job("after")) == UNAVAILABLE
    assert database.sql("SELECT count(*) FROM journal") == entries


def test_of_servers_that_start_together_on_an_empty_database_one_becomes_active(servers, database):
    for server in servers:
        member = ("--cluster-cert", server.certificate, "--cluster-listen", server.address)
        shared = ("--listen", "127.0.0.1:0", "--store", database.url, *BRIEF)
        server.command = server.project.start("serve", *shared, *member, "--json")

    for server in servers:
        server.await_logged("listening")

    announced = [json.loads(wait_until(s.command.stdout.so_far, "a line")) for s in servers]
    assert sorted("stands_by_for" in each for each in announced) == [False, True]
    for server, each in zip(servers, announced, strict=True):
        token_file = server.project.database.with_name("admin.token")
        assert token_file.exists() == ("stands_by_for" not in each)
        server.project.assert_sound(journal_entries=1)


@pytest.mark.parametrize("fault", ["kill", "freeze"])
def test_commands_that_know_both_servers_carry_on_through_a_failover(project, servers, fault):
    active, standby = start(servers, BRIEF)
    chapters = project.write_chapters(3)
    options = {"env": project.environment | {"BAILIFF_TOKEN": active.admin.token}}
    both = ("--server", f"{active.url},{standby.url}")
    reviewer = ("sh", REVIEWERS / "held.sh", project.desk, "held")
    worker = project.start("worker", *both, "--", *reviewer, **options)
    run = project.start("run", "gate.json", "chapters", "--json", *both, **options)
    project.await_calls(1)

    getattr(active, fault)()
    project.let_answer()

    views = run.finish().values
    assert [statuses(view) for view in views] == [["valid"]] * 3
    assert sorted(project.asked()) == chapters
    assert worker.running


# The database.


@pytest.mark.parametrize("fault", ["stop", "crash"])
def test_without_the_database_calls_get_503_and_then_all_goes_on(postgres, servers, fault):
    active, standby = start(servers, BRIEF)
    epoch = await_active(active)
    handoff_id = active.admin.ask()
    lease = active.admin.lease()

    getattr(postgres, fault)()

    assert active.admin.refused("submit", **job("meanwhile")) == UNAVAILABLE
    active.await_logged("no longer active")
    for server in servers:
        assert server.admin.refused("heartbeat", **held(lease)) == UNAVAILABLE
        assert not server.is_ready()
        assert server.admin.request("GET", "/healthz", operation="healthz").status == 200
    postgres.start()
    for server in servers:
        server.await_ready()
    standby.admin.complete(**answer(lease))
    assert statuses(active.admin.view(handoff_id)) == ["valid"]
    assert active.admin.get_cluster()["epoch"] > epoch
    active.assert_sound(handoffs=1, results=1)


def test_an_outage_that_is_shorter_than_the_tenure_costs_no_call(postgres, servers):
    server, _ = servers
    server.project.configure(server.project.route("held"))
    api = server.start("--tenure-ms", 600_000)
    handoff_id = api.ask()
    server.project.await_calls(1)

    postgres.crash()
    server.project.let_answer()
    alone = [server.command.process.pid]
    wait_until(lambda: server.project.processes() == alone, "the reviewer to answer")
    assert not server.is_ready()
    postgres.start()

    server.await_ready()
    assert statuses(api.await_state(handoff_id, "validated")) == ["valid"]
    assert server.logged("no longer active") == []


def test_a_server_that_cannot_use_the_store_leaves_the_seat_to_one_that_can(servers, database):
    failing, sound = servers
    handoff_id = failing.start(*BRIEF).ask()
    # To a server that was running, this is another store. One that starts later knows no other.
    database.sql("UPDATE store SET incarnation = '0123abcd'")
    sound.start(*BRIEF)

    end_connections(database)

    assert failing.admin.refused("list_handoffs") == UNAVAILABLE
    await_active(sound)
    assert sound.admin.view(handoff_id)["state"] == "queued"
    assert "Start this server again" in failing.output()
    assert "leaves the seat" in failing.output()


def test_servers_can_be_stopped_while_the_database_is_down(postgres, servers):
    start(servers, STEADY)
    postgres.crash()

    for server in servers:
        server.stop()

    assert [len(server.logged("stopped")) for server in servers] == [1, 1]


def test_the_epoch_is_raised_after_a_commit_of_unknown_outcome(servers, database):
    server, _ = servers
    api = server.start(*BRIEF)
    epoch = await_active(server)
    in_each_commit(database, "PERFORM pg_sleep(600)")
    question = job(request_key="once")
    api.begin("submit", **question)
    sleepers = "SELECT pid FROM pg_stat_activity WHERE wait_event = 'PgSleep'"
    wait_until(lambda: database.sql(sleepers), "the commit to begin")

    end_connections(database)

    assert api.receive("submit").refusal == UNAVAILABLE
    database.sql("DROP TRIGGER extra ON journal")
    wait_until(lambda: api.call("submit", **question).status == 201, "the repeat to succeed")
    assert await_active(server) > epoch
    server.assert_sound(handoffs=1)


@pytest.mark.parametrize("path", ["/v1/handoffs", "/readyz"])
def test_a_server_whose_connections_are_ended_recovers_though_nobody_writes(
    servers, database, path
):
    server, _ = servers
    api = server.start(*BRIEF)
    handoff_id = api.ask()

    end_connections(database)

    reader = server.client(validates=False)
    wait_until(lambda: reader.request("GET", path).status == 200, f"{path} to be answered")
    assert ids(api.list_handoffs()["handoffs"]) == [handoff_id]


def test_commits_are_synchronous_whatever_the_database_is_set_to(servers, database):
    server, _ = servers
    database.sql(f"ALTER ROLE {database.name} SET synchronous_commit = off")
    database.url += "?options=-csynchronous_commit%3Doff"
    api = server.start(*STEADY)
    database.sql("CREATE TABLE public.seen (setting text)")
    in_each_commit(database, "INSERT INTO public.seen SELECT current_setting('synchronous_commit')")

    api.decided()

    assert database.sql("SELECT DISTINCT setting FROM public.seen") == ["on"]


def test_a_database_that_does_not_sync_is_refused(postgres, servers, database):
    postgres.stop()
    postgres.start(fsync="off")

    assert "Set fsync = on" in serve(servers[0], database.url, 3).stderr


def test_a_slip_in_the_url_does_not_start_an_empty_store(postgres, servers, database):
    server, _ = servers
    handoff_id = server.start(*STEADY).ask()
    server.stop()
    other = postgres.new_database()

    said = serve(server, other.url, 3).stderr

    assert f"That was last at {database.shown_url}" in said
    assert other.sql("SELECT tablename FROM pg_tables WHERE schemaname = 'bailiff'") == []
    assert server.start(*STEADY).view(handoff_id)["state"] == "queued"


def test_no_complaint_about_a_store_quotes_its_password(postgres, servers, database):
    server, _ = servers
    wrong = serve(server, database.url_with(f"{PASSWORD_MARKER}-wrong"), 3)
    in_query = serve(server, f"{database.shown_url}?password={PASSWORD_MARKER}", 3)
    unencoded = serve(server, database.url.replace("%40", "@").replace("%2F", "/"), 2)
    misspelt = serve(server, database.url.replace("postgres", "postgress"), 2)
    postgres.stop()
    down = serve(server, database.url, 3)

    for done in (wrong, in_query):
        assert database.shown_url in done.stderr
        assert "password authentication failed" in done.stderr
    assert "percent-encoded" in unencoded.stderr
    assert "postgres://USER@HOST/DATABASE" in misspelt.stderr
    assert "Connection refused" in down.stderr
    for done in (wrong, in_query, unencoded, misspelt, down):
        assert PASSWORD_MARKER not in done.stdout + done.stderr
