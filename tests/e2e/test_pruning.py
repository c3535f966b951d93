"""`prune` and `forget` erase text for good, and keep what stops a result from counting twice."""

import contextlib
import copy
import json
import sqlite3
import time
from datetime import datetime

import pytest
from consumer import CommandConsumer
from harness import GATE, REJECT, Reply, statuses, wait_until
from jury import PAIR, Jury, on_panel, seat_ids, seat_route
from keeping import SHORT_TENURE, await_doubts, back_up, configure_consumers, postgres_tool, restore
from provider import flowing, stored_bytes
from server import OTHER_HASH, REJECTED, answer, checkpoint, held, ids, job
from test_bundles import rehashed
from test_mcp import OnHttp

PRUNED = (410, "pruned")
MARK = "QUOKKA"
NOTHING = {"handoffs": 0, "events": 0, "cancelled": 0, "open_effects": 0, "kept": 0}


@pytest.fixture(params=["sqlite", "postgres"])
def start(request, server):
    """Starts the server, on either kind of store."""
    if request.param == "sqlite":
        return server.start
    url = request.getfixturevalue("postgres").new_database().url
    return lambda: server.start("--store", url, *SHORT_TENURE)


def erase(project, *arguments, status=0):
    """The counts that are not 0."""
    report = project.bailiff(*arguments, "--json", status=status).value
    return {name: report[name] for name in NOTHING if report[name]}


def prune(project, *arguments):
    return erase(project, "prune", "--older-than", "0s", *arguments)


def consumed(api, resource_id="letter", **fields):
    handoff_id = api.decided(resource_id, **fields)
    api.consume(handoff_id=handoff_id, consumer="editor")
    return handoff_id


def event(key, resource_id="letter", payload="Mira wrote back."):
    named = {"idempotency_key": key, "resource_id": resource_id}
    return {"type": "resume_request", "payload": payload, **named}


def erased(api):
    """The resources of the handoffs and of the events from outside that have no text."""
    events = [each for each in api.whole("list_events", "events") if each["external"]]
    everything = api.whole("list_handoffs", "handoffs") + events
    return {each["resource_id"] for each in everything if each["pruned_at"]}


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


# What a pruned handoff still is.


def test_only_the_text_is_gone_from_a_view(project, server, start):
    api = start()
    withheld = {"private": {"expected": "reject"}, "forbidden_text": ["the butler did it"]}
    handoff_id = api.ask(relay_or_native_refs={"pr": 7}, trace={"run": 7}, **withheld)
    api.fail(reason="The model is down.", **held(api.lease()))
    api.refused("complete", **answer(api.lease(), {"verdict": "reject"}))
    measured = {"usage": {"input_tokens": 9}, "provenance": {"model": "small"}}
    api.complete(**answer(api.lease(), **measured))
    api.consume(handoff_id=handoff_id, consumer="editor")
    before = api.view(handoff_id)
    assert (before["pruned_at"], before["flags"]) == (None, ["discarded_negative"])

    prune(project)

    after = api.view(handoff_id)
    assert datetime.fromisoformat(after["pruned_at"]) >= datetime.fromisoformat(after["created_at"])
    expected = {name: value for name, value in before.items() if name not in withheld}
    expected |= {"pruned_at": after["pruned_at"], "question": None, "relay_or_native_refs": {}}
    expected["result"] = before["result"] | {"output": None}
    for attempt in expected["attempts"]:
        attempt |= {name: attempt[name] and None for name in ["detail"]}
        attempt |= {"reasons": []} if "reasons" in attempt else {}
    assert {name: value for name, value in after.items() if name not in withheld} == expected
    assert not any(after.get(name) for name in withheld)
    server.stop()
    assert start().view(handoff_id) == after


def test_a_pruned_result_is_never_applied_twice(project, server, start):
    api = start()
    handoff_id = api.decided()
    terms = {"handoff_id": handoff_id, "consumer": "editor", "checkpoint": checkpoint(0, "done")}
    first = api.consume(**terms, request_key="once")
    (announced,) = api.list_events()["events"]
    event_id = announced["event_id"]

    prune(project)

    for key in ({}, {"request_key": "once"}):
        again = api.consume(**terms, **key)
        assert (again["status"], again["receipt_id"]) == ("already_consumed", first["receipt_id"])
        assert again["result"] == first["result"] | {"output": None}
    assert api.consume_event(event_id=event_id, consumer="editor")["status"] == "already_consumed"
    assert api.refused("consume", **terms, result_hash=OTHER_HASH) == (409, "result_hash_conflict")
    newcomer = {"consumer": "indexer", "checkpoint": checkpoint(1, "again")}
    assert api.refused("consume", handoff_id=handoff_id, **newcomer) == PRUNED
    assert api.refused("consume_event", event_id=event_id, **newcomer) == PRUNED
    assert api.get_session(session_id="draft")["version"] == 1
    server.assert_sound(receipts=1)


def test_a_pruned_question_is_asked_again_only_at_another_gate(project, server, start):
    api = start()
    decided = consumed(api, output=REJECTED)
    cancelled = api.cancel(handoff_id=api.ask("cancelled"))["handoff_id"]

    prune(project)

    assert api.ask(source_session_id="another") == decided
    assert api.ask("cancelled", private=MARK, target_worker_class="other") == cancelled
    assert api.refused("submit", **job(handoff_id="new")) == (409, "already_asked")
    assert api.refused("appeal", handoff_id=decided, reason=MARK) == PRUNED
    for operation in ("retry", "relay_export"):
        refused = api.call(operation, handoff_id=cancelled)
        assert refused.refusal == PRUNED
        assert "another gate" in refused.body["detail"]
    assert api.leases() == api.leases(worker_class="other") == []
    assert api.view(decided)["result"]["verdict"] == "reject"
    assert api.view(cancelled)["question"] is None

    second = api.decided(task_or_gate="continuity-2")
    assert api.consume(handoff_id=second, consumer="indexer")["result"]["output"] is not None
    assert ids(api.view(second)["related"]) == [decided]
    server.assert_sound()


def test_an_unchanged_repeat_has_nothing_ignored(project, api):
    fields = {
        "private": "gold",
        "forbidden_text": ["the butler"],
        "relay_or_native_refs": {"pr": 7},
    }
    consumed(api, "derived", **fields)
    consumed(api, "named", handoff_id="named", **fields)

    prune(project)

    assert api.submit(**job("named", handoff_id="named", **fields))["ignored"] == []
    other = job("named", handoff_id="named", text="Another.")
    assert api.refused("submit", **other) == (409, "idempotency_conflict")
    assert api.submit(**job("derived", **fields))["ignored"] == []


def test_a_repeated_submit_does_not_move_its_session_again(project, api):
    request = job(checkpoint=checkpoint(0, "asked"), request_key="once")
    api.submit(**request)

    project.bailiff("forget", "letter")

    assert api.submit(**request)["state"] == "cancelled"
    session = api.get_session(session_id="draft")
    assert (session["version"], session["state"]) == (1, "asked")


def test_a_pruned_event_is_still_known_by_its_key_and_its_receipts(project, server, start):
    api = start()
    posted = api.post_event(**event("wake"))
    terms = {"event_id": posted["event_id"], "consumer": "editor", "request_key": "once"}
    first = api.consume_event(**terms)

    prune(project)

    (view,) = api.list_events()["events"]
    assert (view["payload"], view["payload_hash"]) == (None, posted["payload_hash"])
    assert api.post_event(**event("wake")) == posted
    other = event("wake", payload="Another.")
    assert api.refused("post_event", **other) == (409, "idempotency_conflict")
    repeated = api.consume_event(**terms)
    assert (repeated["receipt_id"], repeated["event"]["payload"]) == (first["receipt_id"], None)
    # Whoever is told `consumed` acts on the payload.
    assert repeated["status"] == "already_consumed"
    assert repeated["event"]["pruned_at"] == view["pruned_at"]
    assert api.refused("consume_event", event_id=posted["event_id"], consumer="new") == PRUNED
    server.assert_sound(receipts=1)


def test_the_resume_view_offers_no_result_that_cannot_be_consumed(project, api):
    api.decided("forgotten")
    kept = api.decided("kept")

    project.bailiff("forget", "forgotten")

    assert ids(api.get_session(session_id="draft", consumer="editor")["unconsumed"]) == [kept]


@pytest.mark.parametrize("idempotent", [False, True])
def test_a_configured_consumer_is_not_called_without_the_text(project, server, start, idempotent):
    repair = CommandConsumer(project, "repair")
    repair.switch("stop-before")
    wanted = {"polarity": ["negative"], "events": ["resume_request"], "idempotent": idempotent}
    configure_consumers(project, repair.entry(**wanted))
    api = start()
    api.decided("ahead", REJECTED)
    repair.await_noted("calls")
    api.decided(output=REJECTED)
    api.post_event(**event("wake"))

    assert erase(project, "forget", "letter") == {"handoffs": 1, "events": 1, "open_effects": 2}

    repair.switch("stop-before", on=False)
    for doubt, applied in zip(await_doubts(api, 2), (False, True), strict=True):
        assert "erased" in doubt["detail"]
        terms = {"receipt_id": doubt["receipt_id"], "applied": applied}
        assert api.settle_effect(**terms)["effect"] == "done"
    api.decided("behind", REJECTED)
    repair.await_noted("effects", 2)
    assert [each["resource_id"] for each in repair.noted("calls")] == ["ahead", "behind"]
    server.assert_sound()


def test_settling_a_forgotten_effect_promises_no_further_call(project, server):
    repair = CommandConsumer(project, "repair")
    repair.switch("fail")
    configure_consumers(project, repair.entry(polarity=["negative"]))
    api = server.start()
    api.decided(output=REJECTED)
    (doubt,) = await_doubts(api, 1)
    project.bailiff("forget", "letter")

    said = project.bailiff("settle", doubt["receipt_id"], "--not-applied").stdout

    assert "called again" not in said
    assert api.list_effects()["effects"] == []


def test_forget_ends_a_running_call_and_the_run_says_why(project):
    project.configure(project.route("held"))
    (chapter,) = project.write_chapters(1)
    run = project.start("run", *GATE)
    project.await_calls(1)

    assert erase(project, "forget", chapter) == {"handoffs": 1, "cancelled": 1}

    run.finish(3)
    project.await_no_processes()
    said = project.bailiff("run", *GATE, "--retry-failed", status=3).stdout
    assert "erased" in said
    assert "bailiff retry" not in said
    plan = project.bailiff("run", *GATE, "--retry-failed", "--dry-run", "--json").value
    assert (plan["stopped"], plan["open"]) == (1, 0)
    assert len(project.calls()) == 1
    assert b"Chapter 1." not in stored_bytes(project)
    project.assert_sound()


@pytest.mark.parametrize("panel", [False, True])
def test_the_commands_show_a_pruned_verdict_and_call_nobody(project, panel):
    if panel:
        project.configure(*(seat_route(project, seat, REJECT) for seat in PAIR["seats"]))
        project.write_gate(**on_panel(PAIR))
    (chapter,) = project.write_chapters(1, slips=[1])
    (view,) = project.gate(status=1)
    heard_by = "first" if panel else "reviewer"
    project.bailiff("appeal", chapter, "--reason", "It is a dream.", "--class", heard_by)
    project.gate(status=1)
    history = project.bailiff("history", chapter, "--json").value
    calls = len(project.calls())

    said = project.bailiff("forget", f"./{chapter}").stdout

    assert "Erased the text of 2 handoffs and 0 events." in said
    assert "Backups and exports from before now still have the text." in said
    again = project.gate(status=1)[0]
    assert again["consume"] == "already_consumed"
    assert again["result"]["result_hash"] == view["result"]["result_hash"]
    for name in ("report.html", "report.xml"):
        assert "erased" in project.bailiff("run", *GATE, "--report", name, status=1).stdout
        assert "erased" in (project.folder / name).read_text()
    assert "Pruned" in project.bailiff("show", view["handoff_id"]).stdout
    assert "erased" in project.bailiff("show", view["handoff_id"], "--prompt", status=2).stderr
    assert "reject" in project.bailiff("list").stdout
    assert "reject" in project.bailiff("history", chapter).stdout
    assert project.bailiff("run", *GATE, "--dry-run", "--json").value["new"] == 0
    (version,) = project.bailiff("history", chapter, "--json").value["versions"]
    assert version["input_hash"] == history["versions"][0]["input_hash"]
    refused = project.bailiff("run", *GATE, "--consumer", "indexer", status=None)
    assert "another gate" in flowing(refused.stdout)
    assert len(project.calls()) == calls
    project.assert_sound()


@pytest.mark.parametrize("finding", ["--applied", "--not-applied"])
def test_a_forgotten_effect_is_settled_though_no_server_has_come_to_it(project, server, finding):
    repair = CommandConsumer(project, "repair")
    repair.switch("fail")
    configure_consumers(project, repair.entry(polarity=["negative"], idempotent=True))
    api = server.start()
    api.decided(output=REJECTED)
    (failed,) = wait_until(
        lambda: [each for each in api.list_effects()["effects"] if each["detail"]], "a failure"
    )
    server.stop()
    configure_consumers(project)
    project.bailiff("forget", "letter")

    settled = project.bailiff("settle", failed["receipt_id"], finding, "--json").value

    assert settled["effect"] == "done"
    assert project.bailiff("settle", failed["receipt_id"], finding, "--json").value == settled
    project.assert_sound()


def test_a_call_that_fails_after_its_effect_was_settled_does_not_reopen_it(project, server):
    waits = 'cd "$0"; [ -e began ] && { touch again; exit; }; touch began; '
    waits += "until [ -e end ]; do sleep 0.05; done; exit 1"
    entry = {"name": "repair", "command": ["sh", "-c", waits, str(project.folder)]}
    configure_consumers(
        project, entry | {"polarity": ["negative"], "idempotent": True, "concurrency": 1}
    )
    api = server.start()
    handoff_id = api.decided(output=REJECTED)
    wait_until((project.folder / "began").exists, "the call")
    project.bailiff("forget", "letter")
    (effect,) = api.list_effects()["effects"]
    api.settle_effect(receipt_id=effect["receipt_id"], applied=False)

    (project.folder / "end").touch()
    api.decided("next", REJECTED)
    wait_until((project.folder / "again").exists, "the next call")

    assert [receipt["effect"] for receipt in api.view(handoff_id)["receipts"]] == ["done"]
    server.assert_sound()


def test_a_late_reject_flags_a_pass_whose_text_is_gone(project, server, api):
    request = job()
    request["job"]["subject_id"] = "scene-4"
    handoff_id = api.submit(**request)["handoff_id"]
    first = api.lease()
    api.release(**held(first))
    api.complete(**answer(api.lease()))
    project.bailiff("forget", "letter")

    late = answer(first, REJECTED) | {"subject_id": "scene-4"}
    assert api.refused("complete", **late) == (409, "lease_lost")

    assert api.view(handoff_id)["flags"] == ["discarded_negative"]
    server.assert_sound()


def test_a_run_does_not_pass_on_a_result_that_it_could_not_consume(project):
    project.write_chapters(1)
    project.gate()
    prune(project)

    assert project.gate("--consumer", "indexer", status=3)[0]["consume"] is None
    assert project.gate()[0]["consume"] == "already_consumed"


def test_an_agent_reads_a_pruned_handoff_and_has_no_tool_to_erase(project, server, api):
    handoff_id = consumed(api)
    prune(project)
    agent = OnHttp(server, api.token)

    assert agent.view(handoff_id)["question"] is None
    assert agent.problem("consume", handoff_id=handoff_id, consumer="new")["code"] == "pruned"
    assert not agent.tools() & {"prune", "forget", "compact"}


def test_a_pruned_store_is_copied_to_postgres_as_it_is(postgres, project, server, api):
    handoff_id = consumed(api)
    api.post_event(**event("wake"))
    project.bailiff("forget", "letter")
    before = (api.view(handoff_id), api.list_events()["events"], api.check())
    server.stop()
    database = postgres.new_database()

    project.bailiff("store", "copy", database.url)

    api = server.start("--store", database.url)
    assert (api.view(handoff_id), api.list_events()["events"], api.check()) == before
    assert api.refused("consume", handoff_id=handoff_id, consumer="new") == PRUNED
    assert prune(project, "--unconsumed") == {}


# No byte is left.


def scatter(project, server, start, others):
    """Marks every kind of text about `secret`, amid other work. Also returns the marks."""
    said = Reply(stderr=f"{MARK}-stderr", status=1)
    project.configure(project.scripted(said, classes=["broken"]))
    api = start()
    api.validates = False
    jury = Jury(server)

    def other_work(size):
        bodies = [job(f"other/{size}/{n}", text="y" * (n * 37 % 900)) for n in range(others)]
        api.batch(operations=[{"op": "submit", "body": body} for body in bodies])
        leases = api.leases(max=others)
        api.batch(operations=[{"op": "complete", "body": answer(lease)} for lease in leases])

    for size in (1, 40, 3000):

        def text(place, size=size):
            return f"{MARK}-{place} " * size

        def short(place, size=size):
            return text(place, min(size, 40))

        other_work(size)
        fields = {"text": text("question"), "relay_or_native_refs": {"note": short("refs")}}
        api.ask("secret", **fields, private=text("replaced"))
        withheld = {"private": text("private"), "forbidden_text": [short("forbidden")]}
        handoff_id = api.ask("secret", **fields, **withheld)
        own = {"handoff_id": handoff_id}
        api.fail(reason=short("reason"), **held(api.lease(request_key=f"claim {size}")))
        api.relay_export(**own, request_key=f"relay {size}")
        api.cancel(**own, request_key=f"cancel {size}")
        api.retry(**own, request_key=f"retry {size}")
        api.complete(**answer(api.lease(), REJECTED | {"reason": text("output")}))
        api.consume(**own, consumer="editor", request_key=f"consume {size}")
        terms = {"reason": short("appeal"), "request_key": f"appeal {size}"}
        appeal = api.appeal(**own, **terms)["handoff_id"]
        api.cancel(handoff_id=appeal, request_key=f"withdraw {size}")
        posted = api.post_event(
            **event(f"{size}", "secret", text("payload")), request_key=f"{size}"
        )
        api.consume_event(event_id=posted["event_id"], consumer="editor", request_key=f"{size}")
        panel = jury.convene(PAIR, "secret", text=text("panel"))
        jury.vote("first", {"verdict": "pass", "reason": text("vote")})
        jury.vote("second")
        api.consume(handoff_id=panel, consumer="editor", request_key=f"tally {size}")
    other_work(0)
    broken = api.ask("secret", target_worker_class="broken", policy={"max_attempts": 1})
    api.await_state(broken, "failed")
    places = "question refs private forbidden reason output appeal payload panel vote stderr"
    return api, [f"{MARK}-{place}".encode() for place in places.split()]


@pytest.mark.parametrize(
    ("command", "serving"),
    [("forget", "running"), ("forget", "killed"), ("prune", "running"), ("prune", "stopped")],
)
def test_no_byte_of_the_text_is_left_in_the_data_folder(project, server, command, serving):
    api, places = scatter(project, server, server.start, others=100)
    if serving != "running":
        server.kill() if serving == "killed" else server.stop()
    before = stored_bytes(project)
    assert [place for place in places if place not in before] == []
    arguments = ["secret"] if command == "forget" else ["--older-than", "0s"]

    report = project.bailiff(command, *arguments, "--json").value

    assert (report["handoffs"], report["events"], report["compacted"]) == (10, 3, True)
    after = stored_bytes(project)
    assert MARK.encode() not in after
    assert len(after) < len(before)
    assert project.show("other/40/1")["question"]["input"] == {"text": "y" * 37}
    project.assert_sound(handoffs=416)
    if serving == "running":
        consumed(api, "later")
        assert MARK not in server.stop().stderr
        assert MARK.encode() not in stored_bytes(project)


def test_no_byte_of_the_text_is_left_in_postgres_after_vacuum_full(postgres, project, server):
    database = postgres.new_database()
    api, places = scatter(project, server, lambda: server.start("--store", database.url), others=5)

    def dump():
        # With the hex digits of its bytea columns made text again.
        text = postgres_tool("pg_dump", "--schema", "bailiff", database.url)
        return [place for place in places if place in text or place.hex().encode() in text]

    assert dump() == places
    # As autovacuum would.
    database.sql("ANALYZE")

    said = project.bailiff("forget", "secret").stdout

    assert "VACUUM FULL bailiff.texts, bailiff.payloads, bailiff.memos" in said
    assert api.compact() == {"compacted": False}
    server.assert_sound()
    server.stop()
    assert dump() == []
    database.sql("VACUUM FULL bailiff.texts, bailiff.payloads, bailiff.memos", "CHECKPOINT")
    samples = database.sql(
        "SELECT tablename FROM pg_stats WHERE schemaname = 'bailiff' AND "
        f"concat(histogram_bounds, most_common_vals) LIKE '%{MARK.encode().hex()}%'"
    )
    assert samples == []
    files = database.sql(
        "SELECT file FROM (SELECT 'base/' || oid || '/' AS folder FROM pg_database WHERE datname = "
        "current_database()) AS own, pg_ls_dir(folder) AS file "
        f"WHERE position('{MARK}'::bytea IN pg_read_binary_file(folder || file)) > 0"
    )
    assert files == []


@pytest.mark.parametrize("about", ["handoff", "event"])
def test_a_later_run_finishes_what_no_compact_left(project, api, about):
    api.ask(text=MARK) if about == "handoff" else api.post_event(**event("wake", payload=MARK))

    assert not project.bailiff("forget", "letter", "--no-compact", "--json").value["compacted"]
    assert MARK.encode() in stored_bytes(project)

    assert project.bailiff("forget", "letter", "--json").value["compacted"]
    assert MARK.encode() not in stored_bytes(project)


def test_an_older_store_in_the_folder_is_named_as_not_erased(project):
    project.write_chapters(1)
    project.gate()
    assert project.bailiff("prune", "--older-than", "1d", "--json").value["unused_stores"] == []
    set_aside = restore(project, back_up(project), "--replace")["set_aside"]

    said = project.bailiff("prune", "--older-than", "0s").stdout

    assert f"Not erased: the older store in {set_aside}." in said


def test_a_reader_in_the_way_is_reported_and_the_server_goes_on(project, server, api):
    consumed(api, "large", text="x" * 500_000)
    consumed(api, text=MARK)
    api.compact()
    with contextlib.closing(sqlite3.connect(project.database)) as reader:
        reader.execute("BEGIN")
        reader.execute("SELECT count(*) FROM texts").fetchall()
        log = project.database.with_name("bailiff.db-wal")
        before = log.stat().st_size

        done = project.bailiff("forget", "letter", status=3)

        said = done.stderr
        assert "Erased the text of 1 handoff" in done.stdout
        assert "may still be in the files" in said
        assert "a backup or another program" in said
        assert api.refused("compact") == (409, "wrong_state")
        assert log.stat().st_size < before + project.database.stat().st_size
        consumed(api, "meanwhile")
    project.bailiff("forget", "letter")
    assert MARK.encode() not in stored_bytes(project)
    server.assert_sound(receipts=3)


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


# Evidence.


def test_a_bundle_of_pruned_handoffs_checks_and_an_edited_one_does_not(project, server, api):
    jury = Jury(server)
    panel = jury.convene(PAIR, text=MARK)
    jury.vote("first", REJECTED)
    api.appeal(handoff_id=panel, reason=MARK, target_worker_class="senior")
    single = consumed(api, output=REJECTED, task_or_gate="tone")
    project.bailiff("forget", "letter")
    api.ask(text="The next draft.")
    exported = project.bailiff("export", "--resource", "letter").stdout
    bundle = json.loads(exported)

    def faults(edit, handoff_id=single):
        edited = copy.deepcopy(bundle)
        edit(edited["handoffs"][ids(bundle["handoffs"]).index(handoff_id)])
        return ids(api.check_bundle(bundle=rehashed(edited))["faults"])

    def as_if_pruned(item):
        item |= {"pruned_at": bundle["handoffs"][0]["pruned_at"], "question": None}

    assert MARK not in exported
    assert "sound" in project.bailiff("check", project.write("bundle.json", exported)).stdout
    assert faults(lambda item: None) == []
    for edit in (
        lambda item: item["result"].update(verdict="pass", polarity="positive"),
        lambda item: item["result"].update(verdict="accept"),
        lambda item: item["result"].update(output={"verdict": "pass"}),
        lambda item: item["result"].update(result_hash=OTHER_HASH),
        lambda item: item.update(question={"v": 1}),
        lambda item: item.update(pruned_at=None),
        lambda item: item.update(receipts=[]),
        lambda item: item["attempts"][0].update(detail="Planted."),
        lambda item: item["journal"].pop(),
    ):
        assert single in faults(edit)
    assert panel in faults(lambda item: item["result"].update(verdict="pass"), panel)
    unpruned = bundle["handoffs"][-1]["handoff_id"]
    assert unpruned in faults(as_if_pruned, unpruned)


# Handoff 1 and event 1 are pruned, and handoff 2 and event 2 are not.
TAMPERING = {
    "text deleted": "DELETE FROM texts WHERE handoff = 2",
    "payload deleted": "DELETE FROM payloads",
    "a pruning faked": "DELETE FROM texts WHERE handoff = 2; "
    "UPDATE handoffs SET pruned = (SELECT pruned FROM handoffs WHERE key = 1) WHERE key = 2",
    "an event's pruning faked": "DELETE FROM payloads; "
    "UPDATE events SET pruned_at = 1 WHERE key = 2",
    "a pruning denied": "UPDATE handoffs SET pruned = NULL",
    "an event's pruning denied": "UPDATE events SET pruned_at = NULL",
    "a pruning backdated": "UPDATE handoffs SET pruned = json_set(pruned, '$.at', 1) WHERE key = 1",
    "text planted": "INSERT INTO texts VALUES (1, 'output', '{\"verdict\":\"reject\"}')",
    "payload planted": "INSERT INTO payloads VALUES (1, '1')",
    "a pruned verdict changed": "UPDATE results SET verdict = '\"accept\"' WHERE handoff = 1",
    "a pruned polarity changed": "UPDATE results SET polarity = 'negative' WHERE handoff = 1",
    "a pruned receipt deleted": "DELETE FROM receipts WHERE source = 1; "
    "UPDATE handoffs SET state = 'validated' WHERE key = 1",
}


@pytest.mark.parametrize("how", TAMPERING)
def test_check_tells_a_pruning_from_damage(project, how):
    names = ("pruned", "whole")
    for name in names:
        project.bailiff("event", "post", "resume_request", "--key", name, "--resource", name)
    for name in names:
        project.ask(resource_id=name)
    project.bailiff("forget", "pruned")
    project.assert_sound()

    for statement in TAMPERING[how].split("; "):
        assert project.sql(statement) > 0

    assert project.bailiff("check", "--json", status=1).value["fault_count"] > 0


def test_a_pruning_does_not_hide_a_changed_verdict(project):
    project.ask(text="SLIP", status=1)
    project.sql("UPDATE results SET verdict = '\"pass\"', polarity = 'positive'")

    project.bailiff("forget", "letter", status=None)

    assert project.bailiff("check", "--json", status=1).value["fault_count"] > 0
    assert project.bailiff("consume", "letter", status=None).stdout == ""
