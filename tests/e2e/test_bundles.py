"""A resource's history, and bundles of evidence that are checked with no store."""

import copy
import hashlib
import json
import re
from collections import Counter

import pytest
from harness import GATE, PASS, REJECT, Project, Reply, handoff
from jury import PAIR, on_panel, seat_route
from server import OTHER_HASH, REJECTED, held, ids
from test_damaged_store import EDITS_TO_THE_ANSWER

REASON = "The slip is in a dream."
FIRST, CHAIR, APPEAL = (f"continuity#{name}" for name in ("first", "chair", "appeal"))
CHANGED_BYTES = 600


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    """The text of a bundle with a split panel, a failed call, an appeal, costs and receipts."""
    project = Project(tmp_path_factory.mktemp("exported"))
    replies = {
        "first": [Reply(status=1), PASS],
        "second": [REJECT],
        "chair": [REJECT],
        "senior": [PASS],
    }
    priced = {"price": {"per_call": 0.25}}
    project.configure(*(seat_route(project, s, *said, **priced) for s, said in replies.items()))
    withheld = {"private": "the gold answer", "forbidden_text": ["the butler did it"]}
    fields = on_panel(policy={"backoff_ms": 0}, trace={"run": 7}, **withheld)
    try:
        project.ask(status=1, text="第一回\nMira opened the letter.", **fields)
        project.bailiff("appeal", "letter", "--reason", REASON, "--class", "senior")
        project.bailiff("run", "one.json", "--accept-appeals")
        project.assert_sound()
        return project.bailiff("export", "--resource", "letter").stdout
    finally:
        project.close()


def hash_of(value):
    """Canonical for values whose keys are ASCII and whose numbers are short."""
    text = json.dumps(value, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return "sha256:" + hashlib.sha256(text.encode()).hexdigest()


def rehashed(bundle):
    head = {name: value for name, value in bundle.items() if name != "bundle_hash"}
    hashes = [hash_of(item) for item in bundle["handoffs"]]
    return bundle | {"bundle_hash": hash_of(head | {"handoffs": hashes})}


def at(bundle, gate):
    (item,) = [item for item in bundle["handoffs"] if item["task_or_gate"] == gate]
    return item


def check(project, content, status=0):
    file = project.write("bundle.json", content)
    return project.bailiff("check", file, "--json", status=status).value


# History.


def test_a_history_goes_from_reject_through_repair_to_pass(project):
    project.configure(project.route("judge"), project.route("judge", name="another"))
    project.write_chapters(2, slips=[1])
    project.gate(status=1)
    project.bailiff("appeal", "chapters/001.txt", "--reason", REASON)
    project.gate(status=1)
    project.write_chapters(2)
    project.gate()
    project.write_gate(task_or_gate="tone", job={"rubric": ["No stock openings."]})
    project.gate()

    history = project.bailiff("history", "./chapters/001.txt", "--json").value

    told = [
        [(view["task_or_gate"], view["result"]["verdict"]) for view in version["handoffs"]]
        for version in history["versions"]
    ]
    assert told == [
        [("continuity", "reject"), (APPEAL, "reject")],
        [("continuity", "pass"), ("tone", "pass")],
    ]
    assert history["more"] is False
    story = ["Version 1", "reject", "has a slip", REASON, "Version 2", "pass", "tone: pass"]
    assert re.search(".*".join(story), project.bailiff("history", "chapters/001.txt").stdout, re.S)
    assert "bailiff list" in project.bailiff("history", "chapters/009.txt", status=2).stderr
    project.assert_sound()


def test_a_history_shows_a_panel_as_one_verdict_and_what_is_still_open(api, jury):
    name = "卷一/第 1 回?#.txt"
    decided = jury.convene(PAIR, name)
    jury.vote("first", REJECTED)
    waiting = jury.convene(PAIR, name, text="Mira burned the letter.")

    old, new = api.get_history(resource_id=name)["versions"]

    assert (ids(old["handoffs"]), ids(new["handoffs"])) == ([decided], [waiting])
    assert [vote["output"] for vote in old["handoffs"][0]["result"]["votes"]] == [REJECTED]
    assert new["handoffs"][0]["result"] is None
    assert api.get_history(resource_id="nothing")["versions"] == []


def test_a_long_history_keeps_its_latest_thousand_and_an_export_has_them_all(project):
    drafts = [handoff(f"Draft {n}.") for n in range(1003)]
    submitted = ids(project.bailiff("submit", project.write("all.json", drafts), "--json").values)

    history = project.bailiff("history", "letter", "--json").value
    bundle = project.bailiff("export", "--resource", "letter")

    assert history["more"] is True
    assert [ids(each["handoffs"])[0] for each in history["versions"]] == submitted[3:]
    assert ids(bundle.value["handoffs"]) == submitted
    assert (bundle.value["is_whole"], bundle.value["next_cursor"]) == (True, None)
    assert check(project, bundle.stdout)["handoffs"] == 1003
    project.assert_sound()


# Exporting.


def test_a_bundle_holds_the_evidence_and_nothing_that_was_withheld(exported):
    bundle = json.loads(exported)

    assert len(bundle["handoffs"]) == 5
    seat = at(bundle, FIRST)
    assert seat["question"]["input"]["text"] == "第一回\nMira opened the letter."
    assert hash_of(seat["question"]) == seat["fingerprint"]
    assert [(a["status"], a["cost"]["usd"]) for a in seat["attempts"]][-1] == ("valid", 0.25)
    assert [a["provenance"]["route"] for a in seat["attempts"]] == ["first", "first"]
    assert hash_of(seat["result"]["output"]) == seat["result"]["result_hash"]
    assert at(bundle, APPEAL)["appeal_of"]["reason"] == REASON
    assert all(item["receipts"] and item["journal"] for item in bundle["handoffs"])
    assert not re.search("gold answer|butler|lease_token", exported)
    assert rehashed(bundle) == bundle


def test_a_bundle_of_work_in_every_state_is_sound_and_its_entries_are_the_stores(server, api, jury):
    receipt = api.consume(handoff_id=api.decided("held"), consumer="editor", hold=True)
    api.consume(handoff_id=api.decided("pending"), consumer="editor", hold=True)
    api.ack(receipt_id=receipt["receipt_id"])
    api.decided("plain", {"pages": 3.5}, job=None, return_contract=None)
    failed = api.ask("failed", policy={"max_attempts": 1}, relay_or_native_refs={"pull": 7})
    api.fail(reason="The model is down.", partial_text=REJECT, **held(api.lease()))
    api.retry(handoff_id=failed, target_worker_class="other", policy={"priority": 3})
    api.cancel(handoff_id=api.ask("cancelled"))
    relay = api.relay_export(handoff_id=api.ask("relayed"))
    reply = {name: relay[name] for name in ("attempt_id", "fingerprint")}
    for output in ({"verdict": "reject"}, json.loads(PASS)):
        text = json.dumps(reply | {"output": output})
        api.call("relay_import", text=text, reviewer="ann", worker_session_id="chat")
    api.relay_export(handoff_id=api.ask("out"))
    api.ask("leased")
    api.lease()
    api.ask("corrected", target_worker_class="reveiwer")
    api.ask("corrected", policy={"priority": 1})
    api.ask("shared", source_session_id="earlier")
    api.ask("shared")
    jury.convene(resource_id="split", handoff_id="given")
    jury.vote("first", provenance={"model": "big"}, usage={"tokens": 5})
    jury.vote("second", REJECTED)
    api.ask("elsewhere", source_session_id="other")

    bundle = api.export(session_id="draft")

    report = api.check_bundle(bundle=bundle)
    assert (report["faults"], report["handoffs"]) == ([], 14)
    journal = {entry["sequence"]: entry for entry in api.entries()}
    entries = [entry for item in bundle["handoffs"] for entry in item["journal"]]
    assert entries == [journal[entry["sequence"]] for entry in entries]
    assert bundle["journal_head"]["chain_hash"] == journal[max(journal)]["chain_hash"]
    assert server.project.bailiff("export", "--session", "draft").value == bundle


def test_each_page_is_a_bundle_even_if_it_parts_a_panel_from_its_seats(api, jury):
    for number in range(4):
        jury.convene(PAIR, f"ch{number}")
        jury.vote("first")
        jury.vote("second")
    whole = api.export(session_id="draft")

    pages = [api.export(session_id="draft", limit=5)]
    while cursor := pages[-1]["next_cursor"]:
        pages.append(api.export(session_id="draft", limit=5, cursor=cursor))

    assert [item for page in pages for item in page["handoffs"]] == whole["handoffs"]
    assert [page["is_whole"] for page in [whole, *pages]] == [True, False, False, False]
    assert [api.check_bundle(bundle=page)["faults"] for page in pages] == [[]] * 3
    assert api.export(session_id="draft", limit=12)["handoffs"] == whole["handoffs"]


def test_a_token_exports_only_what_it_reaches(server, api, jury):
    poem, letter = api.ask("poems/1"), api.ask()
    poems = server.caller("poems", "observe", resource_prefix="poems/")
    later = server.caller("later", "observe", session_prefix="later")

    assert ids(api.export(session_id="draft")["handoffs"]) == [poem, letter]
    assert ids(poems.export(session_id="draft")["handoffs"]) == [poem]
    for caller in (poems, later):
        assert caller.export(resource_id="letter")["handoffs"] == []
        assert caller.get_history(resource_id="letter")["versions"] == []


def test_each_session_that_had_a_part_in_an_appeal_exports_a_sound_bundle(api, jury):
    panel_id = jury.convene(PAIR)
    jury.vote("first", REJECTED)
    terms = {"reason": REASON, "target_worker_class": "senior", "source_session_id": "plea"}
    api.appeal(handoff_id=panel_id, **terms)
    jury.convene(PAIR, source_session_id="later")

    for session in ("draft", "plea", "later"):
        report = api.check_bundle(bundle=api.export(session_id=session))
        assert (report["faults"], report["handoffs"] > 0) == ([], True), session


def test_an_export_of_nothing_says_what_to_give(project, server, api):
    assert "--session" in project.bailiff("export", status=2).stderr
    nothing = project.bailiff("export", "--session", "unknown", status=2)
    assert (nothing.stdout, "bailiff list" in nothing.stderr) == ("", True)
    assert api.refused("export") == (422, "invalid_request")
    assert api.refused("export", session_id="draft", cursor="nonsense") == (422, "invalid_request")


# Checking.


def test_a_check_needs_no_store_or_config_and_makes_none(project, exported):
    elsewhere = project.root / "elsewhere"
    elsewhere.mkdir()
    file = project.folder / project.write("bundle.json", exported)

    said = project.bailiff("check", file, cwd=elsewhere).stdout
    with file.open() as stdin:
        assert project.bailiff("check", "-", cwd=elsewhere, stdin=stdin).stdout == said

    assert "The bundle is sound: 5 handoffs, 5 results, 5 receipts" in said
    assert list(elsewhere.iterdir()) == []


def test_a_bundle_survives_being_saved_in_another_form(project, exported):
    bundle = json.loads(exported)
    pretty = json.dumps(bundle, indent=2, ensure_ascii=False)

    for content in [
        exported.encode("utf-8-sig"),
        pretty,
        pretty.replace("\n", "\r\n"),
        pretty.replace("\n", "\r\n").encode("utf-16"),
        json.dumps(bundle, sort_keys=True, ensure_ascii=True),
    ]:
        assert check(project, content)["ok"] is True


def test_one_changed_byte_fails_the_check(server, api, exported):
    content = exported.strip().encode()
    checker = server.client(validates=False)

    def outcome(bundle):
        response = checker.request("POST", "/v1/bundle-checks", b'{"bundle":%b}' % bundle)
        return response.body["ok"] if response.status == 200 else response.body["code"]

    assert outcome(content) is True
    outcomes = Counter()
    for place in {n * (len(content) - 1) // CHANGED_BYTES for n in range(CHANGED_BYTES + 1)}:
        changed = bytearray(content)
        changed[place] ^= 1
        outcomes[found := outcome(changed)] += 1
        assert found in (False, "malformed_json", "invalid_request"), changed[: place + 1][-80:]
    assert outcomes[False] > outcomes.total() / 2, "most are still JSON"
    print(len(content), outcomes)


def setting(gate, path, value):
    def alter(bundle):
        *steps, last = [int(s) if s.lstrip("-").isdigit() else s for s in path.split("/")]
        place = at(bundle, gate)
        for step in steps:
            place = place[step]
        assert place[last] != value
        place[last] = value

    return alter


def a_new_output_with_its_hash(bundle):
    output = json.loads(PASS)
    own = {"output": output, "verdict": "pass", "polarity": "positive"}
    at(bundle, CHAIR)["result"] |= own | {"result_hash": hash_of(output)}


def a_new_question_with_its_hash(bundle):
    for item in bundle["handoffs"]:
        item["question"]["rubric"] = ["Anything goes."]
        item["fingerprint"] = hash_of(item["question"])


FORGERIES = {
    "verdict": setting(CHAIR, "result/verdict", "pass"),
    "polarity": setting(CHAIR, "result/polarity", "positive"),
    "output": setting(CHAIR, "result/output/reason", "It is plagiarised."),
    "output and hash": a_new_output_with_its_hash,
    "tally": setting("continuity", "result/output/positive_votes", 2),
    "rule": setting("continuity", "panel/votes_needed", 1),
    "question": setting(FIRST, "question/input/text", "Another text."),
    "question and hash": a_new_question_with_its_hash,
    "resource": setting(FIRST, "resource_id", "another"),
    "class": setting(FIRST, "target_worker_class", "professor"),
    "policy": setting(FIRST, "policy/positive", ["reject"]),
    "state": setting(FIRST, "state", "queued"),
    "flags": setting(FIRST, "flags", ["discarded_negative"]),
    "asker": setting(FIRST, "askers/0/caller", "another"),
    "model": setting(FIRST, "attempts/1/provenance/model", "a-better-model"),
    "result's model": setting(FIRST, "result/provenance/model", "a-better-model"),
    "attestation": setting(FIRST, "attempts/0/provenance/attested_by", "token"),
    "cost": setting(FIRST, "attempts/1/cost/usd", 0.5),
    "time": setting(FIRST, "attempts/1/ended_at", "2020-01-01T00:00:00.000Z"),
    "receipt": setting("continuity", "receipts/0/consumer", "another"),
    "no receipt": setting("continuity", "receipts", []),
    "reason for appeal": setting(APPEAL, "appeal_of/reason", "A better reason."),
    "appellant": setting(APPEAL, "appeal_of/caller", "another"),
    "hidden appeal": setting("continuity", "appealed_as", None),
    "entry": setting(FIRST, "journal/1/caller", "another"),
    "no journal": setting(FIRST, "journal", []),
    "added member": lambda bundle: at(bundle, FIRST).update(approved_by="the board"),
    "dropped attempt": lambda bundle: at(bundle, FIRST)["attempts"].pop(0),
    "dropped first entry": lambda bundle: at(bundle, FIRST)["journal"].pop(0),
    "dropped middle entry": lambda bundle: at(bundle, FIRST)["journal"].pop(2),
    "dropped last entry": lambda bundle: at(bundle, FIRST)["journal"].pop(),
    "dropped seat": lambda bundle: bundle["handoffs"].remove(at(bundle, CHAIR)),
    "dropped panel": lambda bundle: bundle["handoffs"].remove(at(bundle, "continuity")),
    "dropped appeal": lambda bundle: bundle["handoffs"].remove(at(bundle, APPEAL)),
    "doubled seat": lambda bundle: bundle["handoffs"].append(at(bundle, CHAIR)),
    "store": lambda bundle: bundle.update(store_id="another"),
}


def test_a_new_bundle_hash_hides_no_forgery(api, exported):
    unnoticed = []
    for name, alter in FORGERIES.items():
        bundle = json.loads(exported)
        alter(bundle)
        report = api.check_bundle(bundle=rehashed(bundle))
        assert "bundle_hash" not in json.dumps(report), name
        if report["ok"]:
            unnoticed.append(name)
    assert unnoticed == []


def test_a_bundle_made_to_be_costly_is_only_found_damaged(api, exported):
    bundle = json.loads(exported)
    panel = at(bundle, "continuity")
    seats = [{"name": "s", "handoff_id": panel["handoff_id"]}] * 5000
    panel["journal"] += [{"facts": {"attempt_id": str(number)}} for number in range(100_000)]
    panel["journal"] += [{"facts": {"ties": {"panel": {"seats": seats}}}}]

    report = api.check_bundle(bundle=rehashed(bundle))

    assert "it has more seats than a panel can" in [fault["detail"] for fault in report["faults"]]


def test_a_member_of_any_other_type_is_a_fault_and_no_crash(server, api, exported):
    whole = json.loads(exported)
    original = rehashed(whole | {"handoffs": whole["handoffs"][:1], "is_whole": False})
    checker = server.client(validates=False)

    def places(value, path):
        members = value.items() if isinstance(value, dict) else enumerate(value)
        for name, member in members:
            yield path, name
            if isinstance(member, dict | list):
                yield from places(member, [*path, name])

    assert checker.check_bundle(bundle=original)["ok"] is True
    wrong = [-1, "wrong", [[]], {"wrong": {}}, 2**63 - 1]
    for turn, (path, name) in enumerate(places(original["handoffs"][0], ["handoffs", 0])):
        bundle = place = copy.deepcopy(original)
        for step in path:
            place = place[step]
        place[name] = wrong[turn % len(wrong)]
        assert checker.check_bundle(bundle=bundle)["ok"] is False, (path, name)


def test_a_damaged_bundle_is_named_and_what_is_no_bundle_is_not_sound(project, exported):
    bundle = json.loads(exported)
    FORGERIES["output"](bundle)

    said = project.bailiff("check", project.write("bundle.json", bundle), status=1).stdout

    assert f"handoff {at(bundle, CHAIR)['handoff_id']}: its result does not match" in said
    assert "The bundle is damaged" in said
    others = [exported[:-100], exported * 2, "", [], {}, bundle | {"format": "next"}]
    for content in [*others, json.loads(exported) | {"bundle_hash": OTHER_HASH}]:
        assert check(project, content, status=1)["ok"] is False
    assert "missing.json" in project.bailiff("check", "missing.json", status=2).stderr
    assert not project.database.parent.exists()


def test_the_bundle_of_a_damaged_store_does_not_pass(project):
    project.write_chapters(1, slips=[1])
    project.bailiff("run", *GATE, status=1)
    assert project.sql(EDITS_TO_THE_ANSWER["output"]) == 1

    bundle = project.bailiff("export", "--session", "continuity").stdout

    assert check(project, bundle, status=1)["fault_count"] > 0
