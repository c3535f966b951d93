"""A verdict follows its question, and a pass belongs to its judge."""

import pytest
from book import GATE, rejected, standings
from consumer import CommandConsumer
from harness import wait_until
from server import PASSED, REJECTED, answer, job

ONE, TWO = "chapters/001.txt", "chapters/002.txt"
MOVED = "chapters/moved.txt"


def judges(project, *names, **classes):
    """A name that starts with `lenient` passes all, and one with `harsh` nothing."""

    def route(name):
        word = {"lenient": "no such word", "harsh": "."}.get(name.split("-")[0], "SLIP")
        return project.route("reader", word, name=name, classes=classes.get(name, ["reviewer"]))

    project.configure(*map(route, names))


def called(project):
    return [call.route for call in project.calls()]


def test_equal_texts_make_one_call_and_a_carried_verdict_is_owed_to_nobody(project, book):
    for name in "abc":
        project.write(f"chapters/{name}.txt", "A SLIP.")
    consumer = CommandConsumer(project, "repair")
    config = {"routes": [project.route("reader")], "consumers": [consumer.entry(gates=["gate"])]}
    project.write("bailiff.yaml", config)

    lines = book.run(status=1)

    assert len(rejected(lines)) == 3
    assert len(book.new_calls()) == 1
    assert sorted(len(line["owed_to"]) for line in lines.values()) == [0, 0, 1]


def test_a_new_judge_is_asked_about_each_pass_and_no_reject(project, book):
    project.write_chapters(2, slips=[2])
    book.run(status=1)
    judges(project, "lenient")

    assert [(v["standing"], v["why"]) for v in book.status(status=3).values()] == [
        ("unasked", ["judge"]),
        ("reject", []),
    ]
    lines = book.run(status=1)

    assert called(project) == ["reader", "reader", "lenient"]
    assert (lines[ONE]["task_or_gate"], lines[ONE]["judge"]) == ("gate#judge-2", "lenient")
    assert "the judge changed" in project.bailiff("history", ONE).stdout
    judges(project, "reader")
    assert book.run(status=1)[ONE]["judge"] == "reader"
    assert len(called(project)) == 3


def test_a_route_keeps_the_passes_of_one_that_it_replaces(project, book):
    project.write_chapters(1)
    book.run()
    project.configure(project.route("reader", name="heir", replaces=["reader"]))

    assert standings(book.run()) == {ONE: "pass"}
    assert called(project) == ["reader"]


def test_a_later_judges_reject_stands_and_the_first_does_not_hear_its_appeal(project, book):
    project.write_chapters(1)
    book.run()
    judges(project, "harsh")
    book.run(status=1)
    judges(project, "reader")

    assert rejected(book.run(status=1)) == [ONE]
    project.bailiff("appeal", ONE, "--reason", "Too harsh.")
    book.run("--accept-appeals", status=3)
    assert called(project) == ["reader", "harsh"]


def test_a_reject_on_appeal_follows_the_text_back_to_its_old_name(project, book):
    project.write_chapters(1)
    judges(project, "reader", "harsh", harsh=["editor"])
    book.run()
    book.rename(ONE, MOVED)
    book.run()
    project.bailiff("appeal", MOVED, "--reason", "Too kind.", "--class", "editor")
    book.run(status=1)
    book.rename(MOVED, ONE)
    judges(project, "lenient")

    assert rejected(book.run("--accept-flagged", status=1)) == [ONE]
    assert called(project) == ["reader", "harsh"]


def test_all_the_rejects_of_a_gate_are_appealed_at_once(project, book):
    project.write_chapters(3, slips=[1, 2])
    book.run(status=1)
    judges(project, "reader", "lenient")

    project.bailiff("appeal", "--rejected", GATE, "--reason", "It is a dream.")

    book.run(status=1)
    assert called(project)[3:] == ["lenient"] * 2
    assert set(standings(book.status("--accept-appeals")).values()) == {"pass"}


def test_a_changed_rule_decides_again_with_the_votes_that_it_has(project, book):
    project.write_chapters(1)
    judges(project, "a", "b", "harsh", a=["a"], b=["b"], harsh=["c"])
    book.gate(panel={"seats": ["a", "b", "c"], "votes_needed": 2})
    book.run()
    book.rename(ONE, MOVED)
    assert len(book.run()[MOVED]["result"]["output"]["votes"]) == 3
    book.gate(panel={"seats": ["a", "b", "c"], "votes_needed": 3})

    said = project.bailiff("run", GATE, status=1).stdout

    assert "from pass to reject, as the judge changed" in said
    assert "0 asked now, 1 reused" in said
    assert len(called(project)) == 3
    project.assert_sound()


def test_a_later_panel_that_is_taken_out_of_the_gate_is_not_waited_for(project, book):
    project.write_chapters(1)
    judges(project, "a", "b", a=["a"], b=["b"])
    for seats, status in ((["a", "b"], 0), (["a", "nobody"], 3)):
        book.gate(panel={"seats": seats})
        book.run(status=status)
    book.gate(target_worker_class="a")

    assert standings(book.run()) == {ONE: "pass"}
    assert len(called(project)) == 2


def test_a_reject_that_cannot_be_carried_stops_its_item(project, book):
    project.write_chapters(1, slips=[1])
    judges(project, "secret-judge")
    book.run(status=1)
    book.rename(ONE, MOVED)
    book.gate(forbidden_text=["secret-judge"])
    judges(project, "lenient")

    for command in (["status"], ["run"], ["run", "--retry-failed"]):
        said = project.bailiff(*command, GATE, status=3).stdout
        assert said.startswith(f"Failed: {MOVED}\n  The same question was rejected")
    assert len(called(project)) == 1


def test_a_pruned_reject_is_carried(project, book):
    project.write_chapters(1, slips=[1])
    book.run(status=1)
    project.bailiff("prune", "--older-than", "0s")
    book.rename(ONE, MOVED)
    book.lenient_judge()

    assert rejected(book.run(status=1)) == [MOVED]
    assert len(called(project)) == 1
    project.assert_sound()


def test_an_item_is_gone_once_a_run_of_its_whole_source_misses_it(project, book):
    project.write_chapters(2, slips=[2])
    book.run(status=1)
    (project.folder / TWO).unlink()

    book.run(ONE)
    assert "1 passed, 1 rejected." in project.bailiff("status", status=1).stdout
    assert f"gone from gate 'gate': {TWO}." in project.bailiff("run", GATE).stderr
    assert "1 passed, 0 rejected." in project.bailiff("status").stdout


def test_status_makes_no_store_and_folds_a_long_list_of_passes(project, book):
    project.write_chapters(21)

    assert "21 not asked yet" in project.bailiff("status", GATE, status=3).stdout
    assert not project.database.parent.exists()
    book.run()
    assert (
        project.bailiff("status", GATE).stdout == "Passed:\n  21 items\n\n21 passed, 0 rejected.\n"
    )


def item(name, text="Mira left.", **fields):
    question = {"rubric": ["No slips."], "input": {"text": text}}
    return job(name, job=question, item={"source": "book"}, **fields)


def test_a_server_carries_across_a_crash_and_shows_the_standing(server, start):
    api = start()
    first = api.submit(**item("a"))["handoff_id"]
    second = api.submit(**item("b"))["handoff_id"]
    lease = api.lease()
    assert api.view(second)["waiting"]["cause"] == "same_question"
    assert api.leases() == []
    api.complete(**answer(lease, REJECTED))
    server.kill()
    api = start()
    wait_until(lambda: api.call("readyz").status == 200, "the takeover")

    view = api.await_state(second, "validated")

    assert view["result"]["provenance"]["carried_from"] == first
    items = api.get_standing()["items"]
    assert [(each["resource_id"], each["standing"]) for each in items] == [
        ("a", "reject"),
        ("b", "reject"),
    ]
    api.mark_gone(task_or_gate=view["task_or_gate"], resource_id="a")
    assert [each["is_gone"] for each in api.list_items()["items"]] == [True, False]
    server.assert_sound(handoffs=2, results=2)


def test_sixteen_names_for_one_question_at_once_make_one_lease(server, start):
    api = start()

    server.at_once([("submit", item(f"name-{n}")) for n in range(16)])

    assert len(api.leases(max=16)) == 1


@pytest.mark.parametrize("limit", [{"resource_prefix": "mine/"}, {"session_prefix": "mine"}])
def test_a_caller_is_shown_and_carried_only_what_it_may_read(server, start, limit):
    api = start()
    api.submit(**item("theirs/a"))
    api.complete(**answer(api.lease(), PASSED))
    limited = server.caller("limited", "manage", **limit)
    assert limited.get_standing()["items"] == limited.list_items()["items"] == []

    own = limited.submit(**item("mine/a", source_session_id="mine"))

    assert own["state"] == "queued"
    assert limited.view(own["handoff_id"]).get("follows") is None
    assert [each["standing"] for each in limited.get_standing()["items"]] == ["waiting"]
