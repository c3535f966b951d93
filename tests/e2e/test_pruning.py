"""What `prune` and `forget` take, who may call them, and what they refuse."""

import time

import pytest
from consumer import CommandConsumer
from erasing import PRUNED, consumed, erase, erased, event, prune
from harness import statuses, wait_until
from jury import PAIR, Jury, seat_ids
from keeping import await_doubts, configure_consumers
from server import REJECTED, answer, held, ids, job

# What each command takes.


def one_of_each(project, start):
    """A store whose resources are named after where they stand."""
    repair = CommandConsumer(project, "repair")
    repair.switch("fail")
    configure_consumers(project, repair.entry(polarity=["negative"]))
    api = start()
    consumed(api, "consumed")
    api.decided("unconsumed")
    api.consume(handoff_id=api.decided("held"), consumer="editor", hold=True)
    api.decided("in doubt", REJECTED)
    await_doubts(api, 1)
    api.ask("failed", policy={"max_attempts": 1})
    api.fail(reason="The model is down.", **held(api.lease()))
    api.cancel(handoff_id=api.ask("cancelled"))
    api.ask("running")
    lease = api.lease()
    api.ask("queued")
    for name, terms in {"consumed": {}, "held": {"hold": True}, "unconsumed": None}.items():
        posted = api.post_event(**event(name, f"{name} event"))
        if terms is not None:
            api.consume_event(event_id=posted["event_id"], consumer="editor", **terms)
    return api, lease


def test_prune_takes_only_what_is_finished(project, server, start):
    api, lease = one_of_each(project, start)
    journal = api.entries()
    due = {"handoffs": 3, "events": 1, "kept": 7}

    assert erase(project, "prune", "--older-than", "1h", "--unconsumed") == {}
    assert prune(project, "--dry-run") == due
    assert (erased(api), api.entries()) == (set(), journal)

    assert prune(project) == due
    finished = {"consumed", "failed", "cancelled", "consumed event"}
    assert erased(api) == finished
    assert prune(project) == {"kept": 7}

    assert prune(project, "--unconsumed") == {"handoffs": 1, "events": 1, "kept": 5}
    assert erased(api) == finished | {"unconsumed", "unconsumed event"}
    entries = api.entries()
    assert entries[: len(journal)] == journal
    assert [entry["action"] for entry in entries[len(journal) :]] == ["pruned"] * 6
    api.complete(**answer(lease))
    assert api.lease()["resource_id"] == "queued"
    server.assert_sound()


def test_forget_takes_one_resource_in_any_state(project, server, start):
    api, lease = one_of_each(project, start)
    expected = {
        **dict.fromkeys(["consumed", "unconsumed", "failed", "cancelled"], {"handoffs": 1}),
        **dict.fromkeys(["held", "in doubt"], {"handoffs": 1, "open_effects": 1}),
        **dict.fromkeys(["running", "queued"], {"handoffs": 1, "cancelled": 1}),
        **dict.fromkeys(["consumed event", "unconsumed event"], {"events": 1}),
        "held event": {"events": 1, "open_effects": 1},
    }
    gone = set()

    for name, counts in expected.items():
        assert erase(project, "forget", name, "--dry-run") == counts
        assert erased(api) == gone
        assert erase(project, "forget", name, "--no-compact") == counts
        gone.add(name)
        assert erased(api) == gone

    assert api.refused("complete", **answer(lease, REJECTED)) == (409, "lease_lost")
    assert statuses(api.view(lease["handoff_id"])) == ["cancelled"]
    assert api.leases() == []
    for each in api.list_effects(effect="pending")["effects"]:
        assert api.ack(receipt_id=each["receipt_id"])["effect"] == "done"
    server.assert_sound()


def now_ms():
    return time.time_ns() // 1_000_000


@pytest.mark.parametrize("activity", ["queued", "answered", "consumed", "event consumed", "voted"])
def test_an_age_is_counted_from_the_last_activity(server, api, activity):
    """Two are made together, and later something happens to one."""
    api.cancel(handoff_id=api.ask("idle"))
    jury = Jury(server)
    if activity == "event consumed":
        event_id = api.post_event(**event("wake"))["event_id"]
    elif activity == "voted":
        jury.convene(PAIR)
        jury.vote("first")
    else:
        busy = api.decided() if activity == "consumed" else api.ask()
        lease = api.lease() if activity == "answered" else None
    if activity == "queued":
        api.cancel(handoff_id=busy)
    made = now_ms()
    wait_until(lambda: now_ms() > made + 200, "the clock to move on")
    touched = now_ms()
    if activity == "queued":
        api.retry(handoff_id=busy)
        api.cancel(handoff_id=busy)
    elif activity == "answered":
        api.complete(**answer(lease))
    elif activity == "consumed":
        api.consume(handoff_id=busy, consumer="editor")
    elif activity == "voted":
        jury.vote("second")
    else:
        api.consume_event(event_id=event_id, consumer="editor")

    def count(age):
        terms = {"older_than_ms": age, "unconsumed": True, "dry_run": True}
        first = api.prune(**terms)
        return first["handoffs"] + api.prune(**terms, cursor=first["next_cursor"])["events"]

    def counted_with_the_limit_between_them():
        age = now_ms() - made - 1
        found = count(age)
        return now_ms() - age < touched and [found]

    assert wait_until(counted_with_the_limit_between_them, "a prompt reply") == [1]
    assert count(0) == 2


def test_every_page_is_erased(project, server, start):
    api = start()
    api.validates = False
    for op, body in {
        "submit": lambda n: job("letter" if n % 2 else "letter 2", text=f"Draft {n}."),
        "post_event": lambda n: event(f"{n}", "letter" if n % 2 else "letter 2"),
    }.items():
        api.batch(operations=[{"op": op, "body": body(n)} for n in range(300)])

    assert erase(project, "forget", "letter") == {"handoffs": 150, "cancelled": 150, "events": 150}
    assert erased(api) == {"letter"}

    open_ones = api.whole("list_handoffs", "handoffs", state="queued")
    api.batch(operations=[{"op": "cancel", "body": {"handoff_id": h}} for h in ids(open_ones)])
    assert prune(project, "--unconsumed") == {"handoffs": 150, "events": 150}
    assert all(view["pruned_at"] for view in api.whole("list_handoffs", "handoffs"))
    server.assert_sound(handoffs=300)


def test_a_panel_goes_with_its_seats_and_counts_as_one(project, server, start):
    api = start()
    jury = Jury(server)
    decided = jury.convene(PAIR, "decided")
    jury.vote("first")
    jury.vote("second")
    api.consume(handoff_id=decided, consumer="editor")
    sitting = jury.convene(resource_id="sitting")
    jury.vote("first")
    lease = jury.take("second")

    assert prune(project, "--unconsumed") == {"handoffs": 1, "kept": 1}
    assert erased(api) == {"decided"}
    assert erase(project, "forget", "sitting") == {"handoffs": 1, "cancelled": 1}

    late = answer(lease, REJECTED)
    assert jury.worker("second").refused("complete", **late) == (409, "lease_lost")
    views = [api.view(each) for each in ids(api.whole("list_handoffs", "handoffs"))]
    assert [(view["question"], bool(view["pruned_at"])) for view in views] == [(None, True)] * 6
    assert api.view(decided)["result"]["verdict"] == "pass"
    assert api.consume(handoff_id=decided, consumer="editor")["status"] == "already_consumed"
    for each in (sitting, seat_ids(api.view(sitting))["second"]):
        assert api.refused("retry", handoff_id=each) == PRUNED
    server.assert_sound()


# Who may, and what is refused.


def test_only_an_admin_without_limits_erases(project, server, api):
    consumed(api)
    callers = [
        server.caller("others", "manage", "work", "relay", "observe"),
        server.caller("by-resource", "admin", resource_prefix="letter"),
        server.caller("by-session", "admin", session_prefix="draft"),
    ]
    calls = {"prune": {"older_than_ms": 0}, "forget": {"resource_id": "letter"}, "compact": {}}

    for caller in callers:
        for operation, members in calls.items():
            assert caller.refused(operation, **members) == (403, "forbidden")
            (result,) = caller.batch(operations=[{"op": operation, "body": members}])["results"]
            assert result["status"] == 403

    assert erased(api) == set()
    project.environment["BAILIFF_TOKEN"] = server.caller("keeper", "admin").token
    assert erase(project, "forget", "letter", "--server", server.url) == {"handoffs": 1}
    assert [(e["action"], e["caller"]) for e in api.entries()][-1] == ("pruned", "keeper")


@pytest.mark.parametrize("age", ["90", "d", "3m", "-1d", "1.5d", "1 d", "1001y", f"{2**64}s", ""])
def test_an_age_that_could_be_misread_is_refused(project, age):
    said = project.bailiff("prune", f"--older-than={age}", status=2).stderr

    assert "--older-than" in said
    assert not project.database.exists()


def test_every_unit_of_age_is_longer_than_a_moment(project):
    project.ask()

    for age in ("3600s", "60min", "1h", "1d", "1w", "1000y"):
        assert erase(project, "prune", "--older-than", age, "--dry-run") == {}

    assert prune(project) == {"handoffs": 1}


def test_a_slip_in_a_name_does_not_pass_for_an_erasure(project, api):
    consumed(api)
    api.post_event(**event("wake"))

    assert "no text about lette" in project.bailiff("forget", "lette", status=2).stderr

    assert api.refused("prune", older_than_ms=-1) == (422, "invalid_request")
    assert api.refused("prune") == (422, "invalid_request")
    assert api.refused("prune", older_than_ms=0, cursor="forged") == (422, "invalid_request")
    assert erased(api) == set()


def test_an_id_that_begins_like_a_path_names_its_own_resource(project, api):
    dotted, *_ = (consumed(api, name) for name in ("./letter", "letter", "note"))
    for name in ("./note", "note"):
        api.post_event(**event(name, resource_id=name))

    project.bailiff("forget", "./letter")
    project.bailiff("forget", "./note")

    assert erased(api) == {"./letter", "./note"}
    assert project.bailiff("show", "./letter", "--json").value["handoff_id"] == dotted
    assert dotted in project.bailiff("history", "./letter").stdout
    assert dotted in project.bailiff("export", "--resource", "./letter").stdout
