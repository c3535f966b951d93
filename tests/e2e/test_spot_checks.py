"""A share of the items also goes to a person, who is shown no verdict."""

import json
import re
import shutil
from statistics import NormalDist, covariance, fmean, pvariance, variance

import pytest
from book import GATE, rejected, standings
from consumer import CommandConsumer
from harness import wait_until
from table import PEOPLE, Table, item, verdict

CORRECTED = re.compile(
    r"Corrected by (\d+) spot checks, the pass rate is (\S+)% \(90% interval: (\S+)% to (\S+)%\)\. "
    r"The judge alone says (\S+)%\."
)


@pytest.fixture
def table(project, server, provider):
    table = Table(project, provider)
    table.judges("reviewer", concurrency=8)
    table.gate(**checking("100%"))
    return table


def checking(share):
    return {"spot_check": {"class": "editor", "share": share}}


def write(table, *marks):
    table.write_marked(*(("", each) for each in marks))


def chosen(lines):
    return {name for name, line in lines.items() if line.get("spot_check")}


def inbox(server, count):
    """Starts the server, and returns the packet of each review once there are so many."""
    admin = server.start()
    admin.validates = False
    wait_until(lambda: len(admin.whole("list_reviews", "reviews")) >= count, "the spot checks")
    reviews = admin.whole("list_reviews", "reviews")
    assert len(reviews) == count
    return {r["resource_id"]: admin.get_review(attempt_id=r["attempt_id"]) for r in reviews}


def check(server, words):
    """A person gives each item that is in the inbox its verdict."""
    packets = inbox(server, len(words))
    person = server.caller("ann", "work")
    for name, packet in packets.items():
        names = {member: packet[member] for member in ("attempt_id", "fingerprint")}
        person.answer_review(output=verdict(words[name]), **names)


@pytest.mark.parametrize(
    ("given", "word"),
    [
        ({"class": "editor"}, "share"),
        ({"class": "editor", "share": 5}, "share"),
        ({"class": "editor", "share": "some"}, "share"),
        ({"class": "a#b", "share": "5%"}, "class"),
        ({"class": "editor", "share": "5%", "seed": 1}, "seed"),
    ],
)
def test_a_mistake_in_the_gate_is_refused(table, given, word):
    write(table, "")
    table.gate(spot_check=given)

    assert f"spot_check.{word}" in table.refusal()


def test_the_question_alone_decides_whether_an_item_is_checked(project, table):
    table.gate(**checking("25%"))
    table.write(*((n, f"Row {n}.") for n in range(80)))
    first = chosen(table.run())
    shutil.rmtree(project.database.parent)
    table.gate(**checking(0.25))
    table.write(*((f"{n}b", f"Row {n}.") for n in reversed(range(80))))

    second = chosen(table.run())

    assert 10 <= len(first) <= 30
    assert second == {f"{name}b" for name in first}
    assert chosen(table.run()) == second
    assert len(project.listed("--gate", "gate#spot-check#editor")) == len(second)
    project.assert_sound()


def test_a_run_does_not_wait_and_the_person_is_shown_no_verdict_or_label(project, server, table):
    table.labelled_gate(**checking("100%"))
    table.write_marked(("FaLsE", ""), ("", "reviewer:no"))

    lines = table.run("--wait", status=1)

    assert [line["spot_check"]["verdict"] for line in lines.values()] == [None, None]
    assert standings(table.status(status=1)) == {item(1): "pass", item(2): "reject"}
    packets = inbox(server, 2)
    for name, packet in packets.items():
        assert packet["question"] == lines[name]["question"]
        beside = json.dumps(packet | {"question": None})
        assert not re.search("It is a|A slip|FaLsE|positive|negative", beside)
    assert len(project.bailiff("status", "--json", status=1).values) == 2


def test_a_persons_reject_stands_and_their_pass_lifts_none(project, server, table):
    write(table, "", "", "reviewer:no", "reviewer:no")
    before = table.run(status=1)
    check(server, {item(n): "pass" if n % 2 else "reject" for n in (1, 2, 3, 4)})

    for lines in (table.status(status=1), table.run(status=1)):
        assert rejected(lines) == [item(2), item(3), item(4)]
        said = [(v["spot_check"]["judged"], v["spot_check"]["verdict"]) for v in lines.values()]
        assert said == [(a, b) for a in ("pass", "reject") for b in ("pass", "reject")]
        overruled = lines[item(2)]
        assert overruled["handoff_id"] == overruled["spot_check"]["handoff_id"]
        assert (overruled["judge"], overruled["findings"][0]["line"]) == ("ann", 3)
        assert lines[item(3)]["handoff_id"] == before[item(3)]["handoff_id"]
    assert project.show(item(2))["task_or_gate"] == "gate#spot-check#editor"
    assert re.search("spot-check.*stands now", project.bailiff("history", item(2)).stdout)
    assert "1 passed, 3 rejected." in project.bailiff("status", status=1).stdout
    assert [each["standing"] for each in server.admin.get_standing()["items"]].count("reject") == 3
    server.assert_sound()


def test_a_persons_reject_outlasts_the_setting_and_a_new_id_but_not_an_edit(server, table):
    table.write(("a", "Row 1."))
    table.run()
    check(server, {item("a"): "reject"})
    table.gate()

    assert rejected(table.run(status=1)) == [item("a")]
    table.write(("b", "Row 1."))
    assert rejected(table.status(status=1)) == rejected(table.run(status=1)) == [item("b")]
    table.write(("b", "Row 1. Mended."))
    assert standings(table.run()) == {item("b"): "pass"}


def test_a_persons_reject_can_be_appealed(project, server, table):
    project.configure(table.model("reviewer"), table.model("chief"), PEOPLE)
    write(table, "")
    table.run()
    check(server, {item(1): "reject"})

    project.bailiff("appeal", item(1), "--class", "chief", "--reason", "Too harsh.")

    assert table.run(status=1)[item(1)]["appeal"] == "overturned"
    assert standings(table.status("--accept-appeals")) == {item(1): "pass"}
    server.assert_sound()


def test_a_worker_can_answer_spot_checks_and_no_consumer_is_owed_them(project, table):
    consumer = CommandConsumer(project, "repair")
    entry = consumer.entry(polarity=["negative"])
    project.write("bailiff.yaml", {"routes": [table.model("reviewer")], "consumers": [entry]})
    write(table, "SLIP", "")
    table.run()

    command = project.route("reader")["command"]
    project.bailiff("worker", "--class", "editor", "--until-idle", "--", *command)

    assert rejected(table.run(status=1)) == [item(1)]
    assert [view["owed_to"] for view in project.listed()] == [[]] * 4
    assert consumer.noted("calls") == []


def test_a_person_who_is_a_ladders_last_rung_too_is_asked_once(server, table):
    rungs = [{"seats": ["reviewer"], "decides": ["pass"]}, {"seats": ["editor"]}]
    table.gate(panel={"rungs": rungs}, **checking("100%"))
    write(table, "", "reviewer:no")
    table.run(status=3)

    check(server, {item(1): "pass", item(2): "pass"})

    assert [line["spot_check"]["verdict"] for line in table.run().values()] == ["pass", "pass"]
    assert server.admin.whole("list_reviews", "reviews") == []
    server.assert_sound()


def test_the_answers_are_labels(project, server, table):
    write(table, "", "", "", "reviewer:no")
    assert "agrees" not in project.bailiff("run", GATE, status=1).stdout
    check(server, {item(n): "reject" if n == 1 else "pass" for n in (1, 2, 3, 4)})

    line = project.bailiff("measure", GATE, "--json").value

    assert (line["labelled"], line["disagrees"]) == (4, [item(1), item(4)])
    agreement = "The judge agrees with 2 of 4 labels (50.0%). Always saying pass would score 75.0%."
    assert agreement in project.bailiff("status", GATE, status=1).stdout
    assert agreement in project.bailiff("run", GATE, "--json", status=1).stderr
    assert table.new_counts() == {"reviewer": 4}
    write(table, "", "", "", "edited")
    assert "2 of 3 labels" in project.bailiff("run", GATE, status=1).stdout


def test_labels_that_were_not_drawn_at_random_correct_nothing(project, table):
    table.labelled_gate()
    table.write_marked(("reject", ""), ("reject", "reviewer:no"), ("", ""))

    said = project.bailiff("run", GATE, status=1).stdout

    assert "agrees with 1 of 2 labels (50.0%). Always saying reject would score 100.0%." in said
    assert "Corrected" not in said


def corrected(person, judge, others):
    """The estimate and the 90% interval of prediction-powered inference, with a tuned weight."""
    n, rest = len(person), len(others)
    weight = covariance(person, judge) * (n - 1) / n / ((1 + n / rest) * variance(judge + others))
    errors = [truth - weight * said for truth, said in zip(person, judge, strict=True)]
    rate = weight * fmean(others) + fmean(errors)
    spread = (weight**2 * pvariance(others) / rest + pvariance(errors) / n) ** 0.5
    half = NormalDist().inv_cdf(0.95) * spread
    return rate, rate - half, rate + half


def test_the_pass_rate_is_corrected_for_a_lenient_judge(project, server, table):
    judge = {item(n): n % 4 != 0 for n in range(1, 101)}
    truth = {item(n): n % 2 != 0 for n in range(1, 101)}
    table.gate(**checking("40%"))
    write(table, *("" if passes else "reviewer:no" for passes in judge.values()))
    sample = sorted(chosen(table.run(status=1)))
    check(server, {name: "pass" if truth[name] else "reject" for name in sample})

    said = project.bailiff("status", GATE, status=1).stdout

    count, *figures, alone = map(float, CORRECTED.search(said).groups())
    others = [passes for name, passes in judge.items() if name not in sample]
    expected = corrected([truth[name] for name in sample], [judge[name] for name in sample], others)
    assert (count, alone) == (len(sample), 75)
    assert figures == pytest.approx([100 * share for share in expected], abs=0.06)


def test_a_few_checks_that_all_pass_do_not_make_the_rate_certain(project, server, table):
    table.gate(**checking("25%"))
    write(table, *[""] * 20)
    sample = chosen(table.run())
    check(server, dict.fromkeys(sample, "pass"))

    figures = CORRECTED.search(project.bailiff("status", GATE).stdout).groups()

    lowest = f"{100 * 0.05 ** (1 / len(sample)):.1f}"
    assert figures == (str(len(sample)), "100.0", lowest, "100.0", "100.0")


def answer_checks(project, word):
    reply = json.dumps(verdict(word))
    project.bailiff("worker", "--class", "editor", "--until-idle", "--", "echo", reply)


def test_a_gate_of_another_name_does_not_escape_a_persons_reject(project, table):
    write(table, "")
    table.run()
    answer_checks(project, "reject")
    shutil.copy(project.folder / GATE, project.folder / "renamed.yaml")

    lines = project.bailiff("run", "renamed.yaml", "--json", status=1).values

    assert [line["standing"] for line in lines] == ["flagged"]


def test_equal_rows_count_as_one_spot_check(project, table):
    table.write(*((n, "Row 1." if n < 30 else f"Row {n}.") for n in range(32)))
    table.run()
    answer_checks(project, "pass")

    said = project.bailiff("status", GATE).stdout

    assert "Corrected by 3 spot checks, the pass rate of the 3 different items" in said


def test_the_judges_own_route_cannot_check_it(project, table):
    project.configure(table.model("reviewer", classes=["reviewer", "editor"]))
    write(table, "")

    assert "are one judge" in table.refusal()
