"""Wherever bailiff dies, each item of a batch is bought once, and no text stays at the provider."""

import contextlib
import signal
import threading
from collections import Counter

from customer import APIS, GATE, KINDS, SETTINGS, Cases, Customer, await_slowly, codes
from harness import DEADLINE_S
from server import Server
from vendor import HANG_UP, Rejected

ALL = [1, 2, 3]
MOMENTS = ("before", "after")
OPENAI, ANTHROPIC = ("chat",), ("messages",)
cases = Cases()


def test_each_item_is_bought_once(tmp_path):
    """Some of these must look for a lost batch during a whole minute."""
    cases.run(tmp_path)


def prepare(customer):
    customer.configure(batch=True)
    customer.write_gate(policy={"max_attempts": 1})
    return customer.project.write_chapters(3)


def kill_at(customer, step, moment, turn=1):
    """Kills a run when a request for this step arrives, or has had its effect."""
    vendor, seen, started = customer.vendor, Counter(), threading.Event()
    earlier = vendor.hook

    def hook(*at):
        seen[at] += 1
        if (*at, seen[at]) != (step, moment, turn):
            return earlier(*at)
        started.wait(DEADLINE_S)
        run.process.kill()
        run.process.wait()
        return HANG_UP

    vendor.hook = hook
    run = customer.start("--wait")
    started.set()
    customer.finish(run, -signal.SIGKILL)
    vendor.hook = earlier
    customer.project.assert_sound()


def assert_recovers(customer):
    customer.run("--wait")
    # A batch that bailiff has lost sight of would be billed now.
    customer.vendor.end_batches()
    customer.assert_settled(ALL)


def assert_untouched(customer, foreign):
    assert foreign.id in customer.vendor.batches
    assert foreign.status != "cancelled"
    assert all(r.method == "GET" for r in customer.vendor.requests if foreign.id in r.path)


# At each request.


@cases.each(OPENAI, step=["upload"], moment=MOMENTS, turn=[1])
@cases.each(OPENAI, step=("poll", "delete"), moment=MOMENTS, turn=[2])
@cases.each(ANTHROPIC, step=["list"], moment=MOMENTS, turn=[1])
@cases.each(["responses"], step=["create"], moment=MOMENTS, turn=[1])
@cases.each(step=("create", "poll", "results", "delete"), moment=MOMENTS, turn=[1])
def killed(customer, step, moment, turn):
    prepare(customer)
    kill_at(customer, step, moment, turn)
    assert_recovers(customer)


@cases.each(moment=MOMENTS)
def killed_again_while_it_looks_for_the_batch(customer, moment):
    prepare(customer)
    kill_at(customer, "create", "after")
    kill_at(customer, "list", moment)
    assert_recovers(customer)


@cases.each(OPENAI, moment=MOMENTS)
def killed_again_while_it_looks_for_the_upload(customer, moment):
    prepare(customer)
    kill_at(customer, "upload", "after")
    kill_at(customer, "list_files", moment)
    assert_recovers(customer)


@cases.each(OPENAI, moment=MOMENTS)
def killed_between_the_two_files_of_a_batch_that_expired(customer, moment):
    prepare(customer)
    customer.vendor.ends_batches = False
    customer.run(status=3)
    customer.vendor.end_batches(2, "expired")
    customer.vendor.ends_batches = True
    kill_at(customer, "results", moment, 2)
    assert_recovers(customer)


@cases.each(moment=MOMENTS)
def killed_as_it_cancels(customer, moment):
    chapters = prepare(customer)
    customer.vendor.ends_batches = False
    customer.run(status=3)
    for chapter in chapters:
        customer.said("cancel", chapter)
    kill_at(customer, "cancel", moment)

    def is_cleared():
        customer.run(status=3)
        return not customer.left_at_the_vendor()

    await_slowly(is_cleared, "the batch to be deleted", 20)
    assert customer.bought() == []
    customer.project.assert_sound()


# An order whose fate is unknown.


@cases.each(moment=MOMENTS, fault=("hang_up", 500))
@cases.each(moment=["after"], fault=["garbage"])
def the_reply_to_the_order_is_lost(customer, moment, fault):
    prepare(customer)
    replies = {"hang_up": HANG_UP, 500: Rejected(500, None, "It broke."), "garbage": (200, "<p>")}
    customer.reply_once("create", moment, replies[fault])
    assert_recovers(customer)


@cases.each(looks=(1, 6))
def the_batch_is_listed_late(customer, looks):
    prepare(customer)
    customer.vendor.unlisted_looks = looks
    kill_at(customer, "create", "after")
    assert_recovers(customer)
    assert customer.steps().count("create") == 1


@cases.each(moment=MOMENTS, looks=(0, 2))
def other_programs_have_batches_of_the_same_size(customer, moment, looks):
    prepare(customer)
    vendor = customer.vendor
    vendor.unlisted_looks = looks
    older = vendor.add_foreign_batch(customer.kind, 3)
    kill_at(customer, "create", moment)
    newer = vendor.add_foreign_batch(customer.kind, 3)

    assert_recovers(customer)

    assert_untouched(customer, older)
    assert_untouched(customer, newer)


@cases.each()
def the_batch_is_on_a_later_page_of_the_list(customer):
    prepare(customer)
    kill_at(customer, "create", "after")
    for _ in range(120):
        customer.vendor.add_foreign_batch(customer.kind, 1)
    assert_recovers(customer)


@cases.each()
def a_run_that_does_not_wait_leaves_a_lost_batch_that_is_still_running(customer):
    prepare(customer)
    vendor = customer.vendor
    vendor.ends_batches = False
    kill_at(customer, "create", "after")
    foreign = vendor.add_foreign_batch(customer.kind, 3)

    assert "in a batch" in customer.said("run", GATE, status=3)

    vendor.ends_batches = True
    assert_recovers(customer)
    assert_untouched(customer, foreign)


@cases.each()
def a_list_that_cannot_be_read_is_no_proof_that_nothing_was_bought(customer):
    prepare(customer)
    kill_at(customer, "create", "after")
    customer.vendor.hook = lambda step, _: step == "list" and Rejected(500, None, "It broke.")

    customer.run(status=3)

    customer.vendor.hook = lambda *_: None
    assert_recovers(customer)


# A server.


def await_settled(customer, api):
    def is_done():
        listed = api.call("list_handoffs")
        states = [view["state"] for view in listed.body.get("handoffs", [])]
        return states == ["validated"] * 3 and not customer.left_at_the_vendor()

    await_slowly(lambda: len(customer.vendor.sales) >= 3, "the batch to run")
    await_slowly(is_done, "the answers to be stored, and deleted at the provider")
    customer.vendor.end_batches()
    assert customer.bought() == ALL
    customer.assert_counted(api.get_budget(session_id="gate"))


# A batch is committed when it is opened, before and after its order, and when it is closed.
@cases.each(point=["batch"], side=MOMENTS, arrival=(1, 2, 3, 4), how=("crash", "error"))
@cases.each(point=("claim", "result"), side=MOMENTS, arrival=[1], how=["crash"])
def a_fault_at_a_commit(customer, point, side, arrival, how):
    prepare(customer)
    customer.said("submit", GATE)
    point = f"{point}.{side}_commit"
    fault = ("--fault", f"{point}={how}:{arrival}")
    with contextlib.closing(Server(customer.project)) as server:
        if how == "crash":
            crashing = customer.project.start("serve", "--listen", "127.0.0.1:0", *fault)
            customer.finish(crashing, -signal.SIGKILL)
            api = server.start()
        else:
            api = server.start(*fault)
            await_slowly(lambda: point in server.command.stderr.so_far(), "the fault")

        await_settled(customer, api)

        server.stop()
    customer.project.assert_sound()


@cases.each(how=("stop", "kill"))
def a_server_is_restarted_with_a_batch_out(customer, how):
    prepare(customer)
    customer.vendor.ends_batches = False
    with contextlib.closing(Server(customer.project)) as server:
        server.start()
        customer.said("submit", GATE)
        await_slowly(lambda: "poll" in customer.steps(), "a poll")

        getattr(server, how)()
        customer.vendor.end_batches()

        await_settled(customer, server.start())
        assert [codes(view) for view in customer.run()] == [["valid"]] * 3
        server.assert_sound()


def test_a_standby_collects_the_batches_of_a_server_that_died(postgres, cluster, project, vendor):
    """On each route one batch is out, and the reply to a second order dies with the server."""
    cluster.database = postgres.new_database()
    first, second = cluster.add_server(), cluster.add_server()
    customer = Customer(project, vendor, KINDS[0])
    kinds = [APIS[api] for api in KINDS]
    routes = [
        vendor.route(APIS[api], classes=[APIS[api]], batch=True, **SETTINGS.get(api, {}))
        for api in KINDS
    ]
    for server in (first, second):
        server.project.environment["MODEL_KEY"] = project.environment["MODEL_KEY"]
        server.project.configure(*routes)
    first.start("--tenure-ms", 3000)
    second.start("--tenure-ms", 20_000)
    first.await_member(second, "standby")
    vendor.ends_batches = False

    def submit(chapters):
        project.write_chapters(chapters)
        cluster.remotely("submit", GATE)

    customer.write_gate(panel={"seats": kinds})
    submit(2)
    await_slowly(
        lambda: len({r.path for r in vendor.requests if r.step == "poll"}) == 2, "two batches"
    )
    has_died = threading.Event()
    vendor.hook = lambda *at: at == ("create", "after") and has_died.wait(DEADLINE_S)
    submit(3)
    await_slowly(lambda: len(vendor.batches) == 4, "two more orders")

    first.kill()
    has_died.set()
    vendor.ends_batches = True

    second.await_member(second, "active")
    assert "3 passed" in cluster.remotely("run", GATE, "--wait", servers=[second]).stdout
    await_slowly(lambda: not customer.left_at_the_vendor(), "the batches to be deleted")
    assert customer.bought() == [1, 1, 2, 2, 3, 3]
    assert customer.steps().count("create") == 4
    customer.assert_counted(second.admin.get_budget(session_id="gate"))
    second.assert_sound()
