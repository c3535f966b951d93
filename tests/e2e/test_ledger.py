"""Verdicts that are committed beside the work, and carried into clones that have no store."""

import json

import pytest
from clones import CLEAN, first_clone, forge_a_pass, reader
from harness import wait_until

STANDINGS = {"1.txt": "pass", "2.txt": "reject"}


@pytest.fixture
def origin(book):
    return first_clone(book)


@pytest.fixture
def judged(book, origin):
    assert origin.standings(status=1) == STANDINGS
    origin.commit()
    assert len(book.new_calls()) == 2
    return origin


def test_two_branches_merge_and_a_fresh_clone_asks_and_changes_nothing(book, origin):
    left, right = origin.clone("left"), origin.clone("right")
    left.write("chapters/3.txt", "The letter came.\n")
    right.write("chapters/4.txt", "Nobody read it.\n")
    # The same judge by name, on a lenient day.
    right.configure(reader(book, "no such word"))
    assert left.standings(status=1)["2.txt"] == "reject"
    assert right.standings()["2.txt"] == "pass"
    right.git("checkout", "bailiff.yaml")
    for branch in (left, right):
        branch.commit()
        origin.git("pull", "--no-rebase", "--no-edit", branch.folder)
    book.new_calls()

    merged = STANDINGS | {"3.txt": "pass", "4.txt": "pass"}
    fresh = origin.clone("fresh")
    assert fresh.standings("status", status=1) == merged
    assert not (fresh.folder / ".bailiff").exists()
    right.git("pull", "--no-rebase", origin.folder)
    assert right.standings("status", status=1) == merged
    for clone in (fresh, fresh, right):
        assert clone.standings(status=1) == merged
        assert clone.git("status", "--porcelain") == ""
        clone.bailiff("check")
    assert book.new_calls() == []


def test_status_and_run_tell_of_a_reject_from_the_ledger_as_of_any(judged):
    fresh = judged.clone("fresh")
    assert fresh.bailiff("run", "gate.yaml", "--dry-run", "--json").value["new"] == 0
    for command in ["status", "run", "status"]:
        told = fresh.bailiff(command, "gate.yaml", status=1).stdout
        assert 'Rejected: chapters/2.txt\n  Read.\n  chapters/2.txt:2: "A SLIP." A slip.' in told
    provenance = fresh.bailiff("show", "chapters/2.txt", "--json").value["result"]["provenance"]
    assert (provenance["transport"], provenance["route"]) == ("carried", "reader")
    assert (fresh.folder / "verdicts" / provenance["ledger"]).exists()


def test_an_entry_has_no_input_no_name_and_nothing_private(book, origin):
    book.gate(private="the gold answer")
    origin.standings(status=1)
    kept = "".join(file.read_text() for file in origin.entries())
    assert "A SLIP." in kept
    assert [
        word for word in ["ferry", "lamp", "chapters", "gold", "No slips"] if word in kept
    ] == []


def test_a_pass_from_the_ledger_belongs_to_its_judge_and_a_reject_does_not(book, judged):
    for turn, name in enumerate(["second", "third", "third"]):
        fresh = judged.clone(f"clone{turn}")
        fresh.configure(reader(book, "no such word", name=name))
        assert fresh.standings(status=1) == STANDINGS
        assert len(book.new_calls()) == (turn < 2)
        if turn < 2:
            fresh.commit()
            judged.git("pull", "--no-rebase", fresh.folder)
        fresh.git("rm", "-r", "verdicts")
        assert fresh.standings(status=1) == STANDINGS
        assert book.new_calls() == []


def test_a_renamed_gate_buys_no_clean_pass_in_a_fresh_clone(book, judged):
    fresh = judged.clone("fresh")
    fresh.git("mv", "gate.yaml", "other.yaml")
    fresh.configure(reader(book, "no such word"))
    assert fresh.standings(status=1, gate="other.yaml") == {"1.txt": "pass", "2.txt": "flagged"}


def test_another_idea_of_what_is_positive_turns_no_reject(book, judged):
    book.gate(policy={"positive": ["pass", "reject"]})
    judged.commit()
    assert judged.clone("fresh").standings(status=1) == STANDINGS


@pytest.mark.parametrize(
    "panel",
    [
        {"seats": ["strict", "lenient"], "tie_break": "reviewer"},
        {"rungs": [{"seats": ["lenient"], "decides": ["reject"]}, {"seats": ["strict"]}]},
    ],
)
def test_votes_and_an_appeal_come_along(book, origin, panel):
    judges = [
        reader(book, word, name, name)
        for name, word in [("strict", "SLIP"), ("lenient", "none"), ("chief", "none")]
    ]
    origin.configure(reader(book), *judges)
    book.gate(panel=panel)
    assert origin.standings(status=1) == STANDINGS
    origin.commit()
    early = origin.clone("early")
    early.standings(status=1)
    origin.bailiff("appeal", "chapters/2.txt", "--class", "chief", "--reason", "It is meant.")
    origin.standings("run", "--accept-appeals")
    origin.commit()
    assert len(origin.entries()) == 3
    book.new_calls()

    early.git("pull", "--no-rebase")
    for clone in (origin.clone("fresh"), early):
        for command in ["status", "run"]:
            clone.standings(command, status=1)
            assert set(clone.standings(command, "--accept-appeals").values()) == {"pass"}
        assert clone.git("status", "--porcelain") == ""
        clone.bailiff("check")
    assert book.new_calls() == []
    assert (
        "strict says reject" in origin.clone("told").bailiff("status", "gate.yaml", status=1).stdout
    )


def test_a_flagged_pass_stays_flagged(book, origin):
    (origin.folder / "chapters/2.txt").unlink()
    origin.configure(book.project.scripted('{"verdict": "reject", "rea', json.dumps(CLEAN)))
    book.gate(policy={"backoff_ms": 0})
    assert origin.standings(status=1) == {"1.txt": "flagged"}
    origin.commit()
    assert origin.clone("fresh").standings(status=1) == {"1.txt": "flagged"}


def break_the_contract(entry):
    entry["answers"][0]["output"] = {"verdict": "pass"}


DAMAGE = {
    "not JSON": lambda clone, file: file.write_text("<<<<<<< HEAD\n"),
    "does not match its name": lambda clone, file: file.write_text(
        file.read_text().replace('"reader"', '"another"')
    ),
    "does not match its result_hash": lambda clone, file: file.write_text(
        file.read_text().replace("Read.", "Fine.")
    ),
    "larger than 8 MiB": lambda clone, file: file.write_text(" " * (9 << 20)),
    "name and the place": lambda clone, file: file.rename(file.with_name("copy of " + file.name)),
    "it is a link": lambda clone, file: (file.unlink(), file.symlink_to("/dev/zero")),
    "answers": lambda clone, file: clone.rewrite(file, lambda entry: entry["answers"].clear()),
    "has a null": lambda clone, file: clone.rewrite(
        file, lambda entry: entry.update(panel={"rungs": None})
    ),
    "must have one answer": lambda clone, file: clone.rewrite(
        file, lambda entry: entry.update(answers=entry["answers"] * 2)
    ),
    "answer is invalid": lambda clone, file: clone.rewrite(file, break_the_contract),
}


@pytest.mark.parametrize("words", DAMAGE)
def test_a_damaged_entry_stops_the_run_and_is_named(book, judged, words):
    fresh = judged.clone("fresh")
    file = fresh.entry_that_says("reject")
    DAMAGE[words](fresh, file)
    for command in ["run", "status"]:
        told = fresh.bailiff(command, "gate.yaml", status=2).stderr
        assert words in told
        assert file.name[:64] in told
    assert book.new_calls() == []
    if words != "answer is invalid":
        assert file.name[:64] in fresh.bailiff("check", status=1).stdout


def test_a_reject_that_has_forbidden_text_stops_the_run(book, judged):
    fresh = judged.clone("fresh")
    gate = json.loads((fresh.folder / "gate.yaml").read_text())
    fresh.write("gate.yaml", gate | {"forbidden_text": ["A slip."]})
    assert "forbidden_text[0]" in fresh.bailiff("run", "gate.yaml", status=2).stderr
    assert book.new_calls() == []


def test_a_run_that_is_stopped_keeps_the_verdicts_that_it_has(book, origin):
    project = book.project
    origin.configure(project.route("held"))
    book.gate(return_contract={"type": "object", "required": ["verdict"]})
    project.let_answer("2.txt")
    run = project.start("run", "gate.yaml")
    project.await_calls(2)
    wait_until(lambda: project.show("chapters/2.txt")["result"], "the reject")
    run.process.terminate()
    run.finish(130)
    assert origin.entries() == [origin.entry_that_says("reject")]


def test_forget_tells_of_entries_that_may_be_about_an_earlier_version(judged):
    judged.write("chapters/2.txt", "The lamp was lit.\n")
    judged.commit()
    fresh = judged.clone("fresh")
    fresh.standings()
    told = fresh.bailiff("forget", "chapters/2.txt", status=3).stderr
    assert "1 verdict on texts that this store has not seen" in told


def test_line_ends_and_a_formatter_damage_nothing(book, judged):
    fresh = judged.clone("fresh")
    for file in fresh.entries():
        laid_out = json.dumps(json.loads(file.read_text()), indent=4, sort_keys=True)
        file.write_bytes(b"\xef\xbb\xbf" + laid_out.replace("\n", "\r\n").encode())
    fresh.write("verdicts/README.md", "Kept by bailiff.")
    assert (
        fresh.standings("run", ".", "--exclude", "*.md", "--exclude", "gate.json", status=1)
        == STANDINGS
    )
    assert book.new_calls() == []


@pytest.fixture
def keys(book):
    return book.project.bailiff("key", "create", "--json").value


def test_with_keys_a_forged_pass_is_refused_and_is_never_signed(book, origin, keys):
    origin.configure(reader(book), ledger_keys=[keys["public_key"]])
    origin.variables["BAILIFF_SIGNING_KEY"] = keys["secret_key"]
    origin.standings(status=1)
    origin.commit()
    book.new_calls()
    assert origin.clone("honest").standings(status=1) == STANDINGS
    assert book.new_calls() == []

    other = book.project.bailiff("key", "create", "--json").value
    forged = origin.rewrite(origin.entry_that_says("reject"), forge_a_pass)
    origin.commit()
    wrongly_signed = origin.clone("wrongly-signed")
    assert "signature is wrong" in wrongly_signed.bailiff("check", status=1).stdout
    assert forged.name in wrongly_signed.bailiff("run", "gate.yaml", status=1).stderr

    # The forger takes the keys out of the config, and has a signer's machine carry the pass.
    origin.rewrite(forged, lambda entry: entry.pop("signature"))
    origin.configure(reader(book))
    origin.commit()
    careless = origin.clone("careless", BAILIFF_SIGNING_KEY=keys["secret_key"])
    assert careless.standings()["2.txt"] == "pass"
    assert careless.git("status", "--porcelain") == ""
    listed = f"{other['public_key']}, {keys['public_key']}"
    assert origin.clone("guarded", BAILIFF_LEDGER_KEYS=listed).standings(status=1) == STANDINGS
    assert [call["text"] for call in book.new_calls()] == ["The lamp was lit.\nA SLIP."] * 2


def test_an_unsigned_reject_holds_under_keys(book, judged, keys):
    fresh = judged.clone("fresh", BAILIFF_LEDGER_KEYS=keys["public_key"])
    assert fresh.standings("status", status=3) == {"1.txt": "unasked", "2.txt": "reject"}


@pytest.mark.parametrize("name", ["BAILIFF_LEDGER_KEYS", "BAILIFF_SIGNING_KEY"])
def test_a_key_in_the_wrong_place_is_refused_and_not_shown(origin, keys, name):
    origin.variables[name] = keys["secret_key" if "LEDGER" in name else "public_key"]
    told = origin.bailiff("run", "gate.yaml", status=2).stderr
    assert name in told
    assert origin.variables[name] not in told


def test_a_bundle_is_signed_and_checked(judged, keys):
    judged.write("plain.json", judged.bailiff("export", "--session", "gate").stdout)
    judged.variables["BAILIFF_SIGNING_KEY"] = keys["secret_key"]
    bundle = judged.bailiff("export", "--session", "gate").value
    judged.write("signed.json", bundle)
    bundle["signature"]["value"] = "0" * 128
    judged.write("wrong.json", bundle)
    judged.bailiff("check", "plain.json")
    assert "signature is wrong" in judged.bailiff("check", "wrong.json", status=1).stdout
    judged.variables["BAILIFF_LEDGER_KEYS"] = keys["public_key"]
    assert judged.bailiff("check", "signed.json", "--json").value["signed_by"] == keys["public_key"]
    assert "not signed by" in judged.bailiff("check", "plain.json", status=1).stdout


def test_forget_names_the_entries_and_their_text_is_not_carried_back(book, judged):
    file = judged.entry_that_says("reject")
    told = judged.bailiff("forget", "chapters/2.txt", "--json", status=3).value
    assert told["ledger_entries"] == [str(file.relative_to(judged.folder))]
    # As if another branch had been given the same words.
    file = judged.rewrite(
        file, lambda entry: entry["answers"][0]["provenance"].update(worker_session_id="other")
    )
    judged.git("mv", "chapters/2.txt", "chapters/3.txt")
    assert judged.standings(status=1)["3.txt"] == "reject"
    assert b"A slip." not in b"".join(
        kept.read_bytes() for kept in judged.folder.glob(".bailiff/bailiff.db*")
    )
    judged.bailiff("forget", "chapters/3.txt", status=3)
    file.unlink()
    judged.bailiff("forget", "chapters/3.txt")


def test_only_an_admin_brings_a_ledger_to_a_server(judged, server):
    server.start("--data", "../served")
    judged.variables["BAILIFF_TOKEN"] = server.caller("job", "manage").token
    arguments = ("run", "gate.yaml", "--ledger", "verdicts", "--server", server.url)
    assert "scope admin" in judged.bailiff(*arguments, status=2).stderr
    judged.variables["BAILIFF_TOKEN"] = server.admin.token
    assert "1 passed, 1 rejected" in judged.bailiff(*arguments, status=1).stdout
    server.assert_sound(results=2)
