"""A rung decides when its seats agree on a verdict that it may give. Otherwise the next opens."""

import itertools

import pytest
from book import GATE, rejected, standings
from jury import votes
from provider import flowing
from table import ONE_TRY, Table, by_marks, item, verdict

CHEAP = {"seats": ["cheap"], "decides": ["reject"]}
PAIR = {"seats": ["strong", "second"]}
CHIEF = {"seats": ["chief"]}
EDITOR = {"seats": ["editor"]}
JUDGES = ["cheap", "strong", "second", "chief"]


@pytest.fixture
def table(project, provider):
    table = Table(project, provider)
    table.judges(*JUDGES)
    return table


def climb(table, *rungs, status=0, **fields):
    table.gate(panel={"rungs": rungs}, **fields)
    return table.run(status=status)


def write(table, *marks):
    table.write_marked(*(("", each) for each in marks))


def decision(line):
    return line["standing"], line["result"]["output"]["rung"]


@pytest.mark.parametrize(
    ("panel", "words"),
    [
        ({"rungs": []}, "panel.rungs"),
        ({"rungs": [{"seats": []}, EDITOR]}, "seats"),
        ({"rungs": [{"decides": ["pass"]}, EDITOR]}, "seats"),
        ({"rungs": [CHEAP | {"decides": []}, EDITOR]}, "decides"),
        ({"rungs": [CHEAP | {"decides": ["fail"]}, EDITOR]}, "reject"),
        ({"rungs": [{"seats": ["cheap"], "decide": ["pass"]}, EDITOR]}, "did you mean decides"),
        ({"rungs": [{"seats": ["a#b"]}, EDITOR]}, "#"),
        ({"rungs": [CHEAP, {"seats": ["appeal"]}]}, "appeal"),
        ({"rungs": [CHEAP]}, "last rung"),
        ({"rungs": [CHEAP, PAIR]}, "last rung"),
        ({"rungs": [EDITOR], "seats": ["a", "b"]}, "panel.seats"),
        ({"rungs": [EDITOR], "tie_break": "a"}, "panel.tie_break"),
        ({"rungs": [EDITOR], "votes_needed": 1}, "panel.votes_needed"),
    ],
)
def test_a_mistake_in_the_rungs_is_refused_with_its_line(table, panel, words):
    write(table, "", "")
    table.gate(panel=panel)

    said = table.refusal()

    assert said.startswith(f"bailiff: {GATE}:")
    assert words in said
    assert said.count("bailiff:") == 1


def test_whatever_the_judges_say_the_first_rung_that_may_decide_does(project, table):
    opinions = [
        dict(zip(JUDGES, words, strict=True))
        for words in itertools.product(["pass", "reject"], repeat=len(JUDGES))
    ]
    write(table, *(" ".join(f"{j}:no" for j in JUDGES if said[j] == "reject") for said in opinions))

    lines = climb(table, CHEAP, PAIR, CHIEF, status=1)

    requests = table.new_requests()
    for row, said in enumerate(opinions, 1):
        if said["cheap"] == "reject":
            rung, heard, deciding = 1, JUDGES[:1], ["cheap"]
        elif said["strong"] == said["second"]:
            rung, heard, deciding = 2, JUDGES[:3], ["strong", "second"]
        else:
            rung, heard, deciding = 3, JUDGES, ["chief"]
        line = lines[item(row)]
        assert decision(line) == (said[deciding[0]], rung)
        assert votes(line) == {judge: said[judge] for judge in heard}
        assert [model for model, asked in requests if asked == row] == sorted(heard)
        assert [judge for judge in JUDGES if judge in line["judge"]] == deciding
        quotes = [f"{judge}:no" for judge in deciding if said[judge] == "reject"]
        assert [finding["quote"] for finding in line["findings"]] == quotes
        assert line["result"]["output"]["positive_votes"] == list(votes(line).values()).count(
            "pass"
        )
    assert lines[item(1)]["panel"]["rungs"][0] == CHEAP
    project.assert_sound()


def test_a_reject_that_a_rung_may_not_give_stays_on_the_record_and_flags_nothing(project, table):
    write(table, "", "cheap:no")

    lines = climb(table, {"seats": ["cheap"], "decides": ["pass"]}, CHIEF)

    assert [decision(line) for line in lines.values()] == [("pass", 1), ("pass", 2)]
    assert votes(lines[item(2)]) == {"cheap": "reject", "chief": "pass"}
    assert lines[item(2)]["findings"] == []


def test_a_class_in_two_rungs_is_asked_once(project, table):
    write(table, "", "strong:no")

    lines = climb(table, CHEAP, {"seats": ["cheap", "strong"]}, CHIEF)

    assert [decision(line) for line in lines.values()] == [("pass", 2), ("pass", 3)]
    assert table.new_counts() == {"cheap": 2, "strong": 2, "chief": 1}
    project.assert_sound()


def test_a_seat_that_failed_opens_no_rung_until_it_has_voted(project, provider, table):
    write(table, "cheap:fail")

    assert standings(climb(table, CHEAP, CHIEF, status=3, **ONE_TRY)) == {item(1): "failed"}
    assert table.new_counts() == {"cheap": 1}

    def recovered(request):
        request.body = request.body.replace(b"cheap:fail", b"")
        return by_marks(request)

    provider.script("cheap", recovered)
    assert decision(table.run("--retry-failed")[item(1)]) == ("pass", 2)
    assert table.new_counts() == {"cheap": 1, "chief": 1}
    project.assert_sound()


def test_a_person_gets_only_what_no_rung_decided_and_is_shown_no_vote(project, server, table):
    table.judges(*JUDGES)
    write(table, "cheap:no", "", "second:no")
    assert list(standings(climb(table, CHEAP, PAIR, EDITOR, status=3)).values()) == [
        "reject",
        "pass",
        "waiting",
    ]
    server.start()
    editor = server.caller("editor", "work")

    (review,) = editor.whole("list_reviews", "reviews")
    packet = editor.get_review(attempt_id=review["attempt_id"])
    assert review["resource_id"] == item(3)
    assert "It is a" not in str(packet)
    names = {name: packet[name] for name in ("attempt_id", "fingerprint")}
    editor.answer_review(output=verdict("reject"), **names)

    line = table.run(status=1)[item(3)]
    assert (decision(line), line["judge"]) == (("reject", 3), "editor")
    assert server.admin.view(line["handoff_id"])["panel"] == line["panel"]
    assert table.new_counts() == {"cheap": 3, "strong": 2, "second": 2}
    server.assert_sound()


def test_a_changed_ladder_decides_each_pass_again_with_its_votes_and_no_reject(project, table):
    write(table, "", "chief:no", "cheap:no")
    climb(table, {"seats": ["cheap"]}, CHIEF, status=1)
    table.new_requests()
    table.gate(panel={"rungs": [CHEAP, CHIEF]})
    assert [line["why"] for line in table.status(status=3).values()] == [["judge"], ["judge"], []]

    assert rejected(table.run(status=1)) == [item(2), item(3)]
    assert table.new_requests() == [("chief", 1), ("chief", 2)]
    assert rejected(climb(table, {"seats": ["strong"]}, status=1)) == [item(2), item(3)]
    assert table.new_requests() == [("strong", 1)]
    project.assert_sound()


def test_a_ladder_that_waits_for_a_person_gives_way_to_another_once_it_is_cancelled(project, table):
    write(table, "")
    climb(table, CHEAP, EDITOR, status=3)
    table.gate(panel={"rungs": [CHEAP, PAIR, EDITOR]})
    assert "cancel" in project.bailiff("run", GATE, status=3).stderr

    project.bailiff("cancel", item(1))

    assert standings(table.run()) == {item(1): "pass"}
    assert table.new_counts() == {"cheap": 1, "strong": 1, "second": 1}
    project.assert_sound()


def test_a_waiting_item_says_how_to_shed_a_ladder_that_has_left_the_gate(project, table):
    write(table, "")
    climb(table, CHEAP, EDITOR, status=3)
    table.gate(target_worker_class="strong")
    assert "`bailiff cancel ITEM`" in project.bailiff("run", GATE, status=3).stderr

    project.bailiff("cancel", item(1))

    assert standings(table.run()) == {item(1): "pass"}


def test_a_ladders_reject_can_be_appealed(project, table):
    write(table, "cheap:no")
    climb(table, CHEAP, CHIEF, status=1)

    project.bailiff("appeal", item(1), "--class", "strong", "--reason", "Too harsh.")

    assert standings(table.run("--accept-appeals")) == {item(1): "pass"}
    assert table.new_counts() == {"cheap": 1, "strong": 1}


def test_show_tells_each_rung_and_a_bundle_proves_the_decision(project, table):
    write(table, "strong:no second:no")
    climb(table, CHEAP, PAIR, CHIEF, status=1)

    story = flowing(project.bailiff("show", item(1)).stdout).lower()
    bundle = project.bailiff("export", "--resource", item(1)).stdout

    assert [part for part in ("rung 2", *JUDGES) if part not in story] == []
    assert project.bailiff("check", project.write("all.json", bundle), "--json").value["ok"]
    for old, new in [('"rung":2', '"rung":1'), ('"decides":["reject"]', '"decides":["pass"]')]:
        assert old in bundle
        project.bailiff("check", project.write("all.json", bundle.replace(old, new)), status=1)


def test_a_vote_that_decided_nothing_does_not_outlast_its_judge(project, table):
    write(table, "cheap:no")
    first = climb(table, {"seats": ["cheap"], "decides": ["pass"]}, CHIEF)
    project.configure(table.model("strong", classes=["cheap"]), table.model("chief"))

    second = climb(table, {"seats": ["cheap"]}, CHIEF)

    assert [decision(lines[item(1)]) for lines in (first, second)] == [("pass", 2), ("pass", 1)]
