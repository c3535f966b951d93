"""A question is asked once, and its answer stands."""

import hashlib
import json
import shutil

from harness import GATE, PASS, REJECT, handoff, outside_data, statuses


def test_two_novels_are_gated_in_one_command_and_only_edits_are_asked_again(project):
    shutil.copytree(
        outside_data("novels"), project.folder / "chapters", copy_function=shutil.copyfile
    )
    texts = {
        str(path.relative_to(project.folder)): path.read_text(encoding="utf-8-sig")
        for path in sorted(project.folder.glob("chapters/*/*"))
    }
    assert len(texts) == 112

    first = project.gate()
    assert [view["resource_id"] for view in first] == list(texts)
    assert {(view["result"]["verdict"], view["consume"]) for view in first} == {
        ("pass", "consumed")
    }
    packets = [call.packet for call in project.calls()]
    sent = {p["resource_id"]: p["question"]["input"]["text"].split() for p in packets}
    assert sent == {name: text.split() for name, text in texts.items()}

    second = project.gate()
    assert [view["consume"] for view in second] == ["already_consumed"] * 112
    assert [view["receipts"] for view in second] == [view["receipts"] for view in first]
    assert len(project.calls()) == 112

    edited = list(texts)[5::50]
    for name in edited:
        project.write(name, texts[name] + "One more line.\n")
    report = project.bailiff("run", *GATE).stdout
    assert sorted(project.asked()[112:]) == edited
    assert "3 asked now, 109 answered before." in report
    project.assert_sound(handoffs=115, results=115, receipts=115)


def test_only_an_edited_chapter_is_asked_again(project):
    chapters = project.write_chapters(3, slips=[2])
    project.gate(status=1)
    project.write(chapters[1], "Mended.\n")

    views = project.gate()

    assert [view["consume"] for view in views] == [
        "already_consumed",
        "consumed",
        "already_consumed",
    ]
    assert project.asked()[3:] == [chapters[1]]


def test_a_reject_stays_a_reject_however_it_is_asked_again(project):
    project.configure(project.scripted(REJECT, PASS))
    first = project.ask(status=1)

    repeats = [
        project.ask(status=1),
        project.ask("--retry-failed", "--accept-flagged", status=1),
        project.ask(handoff_id="a-new-id", status=1),
        project.ask(source_session_id="another-session", status=1),
        project.ask(policy={"positive": ["pass", "reject"]}, status=1),
    ]

    assert [view["result"] for view in repeats] == [first["result"]] * 5
    for command in ("retry", "cancel"):
        assert "stands" in project.bailiff(command, first["handoff_id"], status=2).stderr
    assert len(project.calls()) == 1


def test_undoing_an_edit_brings_back_the_reject(project):
    project.configure(project.scripted(REJECT, PASS))
    rejected = project.ask(text="First draft.", status=1)
    project.ask(text="Second draft.")

    assert project.ask(text="First draft.", status=1)["result"] == rejected["result"]
    assert len(project.calls()) == 2


def test_a_pass_at_a_gate_of_another_name_is_flagged_and_each_lists_the_other(project):
    project.configure(project.scripted(REJECT, PASS))
    first = project.ask(status=1)

    appeal = project.ask(task_or_gate="appeal", status=1)

    assert (appeal["result"]["verdict"], appeal["standing"]) == ("pass", "flagged")
    assert "stands rejected at the gate continuity" in appeal["note"]
    assert appeal["fingerprint"] == first["fingerprint"]
    assert [other["handoff_id"] for other in appeal["related"]] == [first["handoff_id"]]
    related = project.show(first["handoff_id"])["related"]
    assert [other["handoff_id"] for other in related] == [appeal["handoff_id"]]


def test_each_consumer_gets_one_receipt_for_the_hash_of_the_output(project):
    project.configure(project.scripted('{"verdict": "pass", "reason": "Fine."}'))
    project.ask()
    assert project.ask("--consumer", "editor")["consume"] == "consumed"

    view = project.ask("--consumer", "editor")

    digest = "sha256:" + hashlib.sha256(b'{"reason":"Fine.","verdict":"pass"}').hexdigest()
    assert view["consume"] == "already_consumed"
    assert [(r["consumer"], r["result_hash"]) for r in view["receipts"]] == [
        ("cli", digest),
        ("editor", digest),
    ]


def test_fingerprints_and_derived_ids_match_the_vectors(project):
    vectors = json.loads(outside_data("fingerprints.json").read_bytes())
    for number, vector in enumerate(vectors):
        given = vector["handoff"]
        file = project.write("vector.json", given)
        grants = [f"--grant={name}" for name, on in (given.get("permissions") or {}).items() if on]

        printed = project.bailiff("fingerprint", file).stdout
        reply = project.bailiff("submit", file, "--json", f"--data=d{number}", *grants).value

        assert printed == vector["fingerprint"] + "\n", vector["name"]
        assert reply["fingerprint"] == vector["fingerprint"], vector["name"]
        assert reply["handoff_id"] == (given.get("handoff_id") or vector["derived_id"])


def test_submit_asks_nobody_and_run_asks_only_its_own(project):
    project.write_chapters(2)
    replies = project.bailiff("submit", *GATE, "--json").values

    project.ask()

    assert project.asked() == ["letter"]
    queued = project.listed("--state", "queued")
    assert [view["handoff_id"] for view in queued] == [reply["handoff_id"] for reply in replies]


def test_a_given_id_with_other_content_is_a_conflict_that_names_the_field(project):
    first = project.ask(handoff_id="mine")
    changes = {
        "job.input": {"text": "Other text."},
        "resource_id": {"resource_id": "other"},
        "instructions": {"instructions": "Be kind."},
        "private": {"private": {"expected": "pass"}},
        "policy": {"policy": {"max_attempts": 2}},
        "target_worker_class": {"target_worker_class": "editor"},
    }
    for field, change in changes.items():
        file = project.write("changed.json", handoff(handoff_id="mine", **change))
        assert f"different {field}" in project.bailiff("submit", file, status=2).stderr

    assert project.ask(handoff_id="mine") == first | {"consume": "already_consumed", "why": []}


def test_a_new_id_for_an_old_question_is_led_to_the_standing_handoff(project):
    project.ask(handoff_id="first")

    done = project.bailiff("run", project.write("h.json", handoff(handoff_id="second")), "--json")

    assert "already asked as first" in done.stderr
    assert done.value["handoff_id"] == "first"
    assert [view["handoff_id"] for view in project.listed()] == ["first"]
    assert len(project.calls()) == 1


def test_sixteen_parallel_submits_of_one_id_make_one_handoff(project):
    same = project.write("same.json", handoff(handoff_id="mine"))
    other = project.write("other.json", handoff("Other text.", handoff_id="mine"))

    commands = [project.start("submit", same) for _ in range(16)]
    rows = [command.finish().stdout.splitlines()[1].split() for command in commands]

    assert sorted(row[2] for row in rows) == ["before"] * 15 + ["now"]
    assert "different job.input" in project.bailiff("submit", other, status=2).stderr
    project.assert_sound(handoffs=1, journal_entries=2)


def test_a_permission_needs_its_own_grant(project):
    permissions = {"canon_write": True, "web_search": False}
    file = project.write("h.json", handoff(permissions=permissions))

    for grants in ([], ["--grant", "web_search"]):
        assert "--grant canon_write" in project.bailiff("run", file, *grants, status=2).stderr
    assert project.listed() == []

    project.bailiff("run", file, "--grant", "canon_write")
    assert [call.packet["question"]["permissions"] for call in project.calls()] == [["canon_write"]]


def test_plain_work_runs_once_and_again_under_an_id_of_its_own(project):
    project.configure(project.scripted('{"pages": 12}'))
    work = {"job": None, "return_contract": None, "instructions": "Count the pages."}

    view = project.ask(**work)

    assert view["question"] == {"v": 1, "instructions": "Count the pages."}
    assert (view["result"]["output"], view["result"]["polarity"]) == ({"pages": 12}, "neutral")
    assert (statuses(view), view["consume"]) == (["valid"], "consumed")
    assert project.ask(**work)["consume"] == "already_consumed"
    assert project.ask(handoff_id="once-more", **work)["consume"] == "consumed"
    assert len(project.calls()) == 2


def test_nul_and_long_integers_pass_through_unchanged(project):
    payload = {"text": "a\0b 悟空 😀", "id": 3544790567247868102}
    output = {"reason": "c\0d", "verdict": "pass", "id": 3544790567247868102}
    project.configure(project.scripted(json.dumps(output)))

    view = project.ask(job={"input": payload, "rubric": "Any."})

    assert project.calls()[0].packet["question"]["input"] == payload
    assert view["result"]["output"] == output
