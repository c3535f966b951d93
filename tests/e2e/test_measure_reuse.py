"""No judge is asked one question twice, whether by `measure`, a ladder or a plain `run`."""

import itertools

import pytest
from book import GATE, rejected, standings
from consumer import CommandConsumer
from table import Table, by_marks, item, row_in

ROWS = [("pass", ""), ("reject", "cheap:no"), ("reject", "strong:no"), ("pass", "")]
LADDER = {"rungs": [{"seats": ["cheap"], "decides": ["reject"]}, {"seats": ["strong"]}]}
QUARTER = {"price": {"per_call": 0.25}}


@pytest.fixture
def table(project, provider):
    table = Table(project, provider)
    table.judges("cheap", "strong", **QUARTER)
    table.labelled_gate(target_worker_class="cheap")
    table.write_marked(*ROWS)
    return table


def each_once(model):
    return [(model, row) for row in range(1, len(ROWS) + 1)]


def measure(table):
    assert [line["accuracy"] for line in table.measure("cheap,strong")] == [0.75, 0.75]


def ladder(table):
    table.labelled_gate(panel=LADDER)
    assert rejected(table.run(status=1)) == [item(2), item(3)]


def run(table):
    table.labelled_gate(target_worker_class="cheap")
    assert item(2) in rejected(table.run(status=1))


@pytest.mark.parametrize(
    "steps",
    itertools.permutations([measure, ladder, run]),
    ids=lambda steps: "-".join(step.__name__ for step in steps),
)
def test_in_any_order_each_judge_is_asked_once(project, table, steps):
    for step in steps:
        step(table)

    assert table.new_requests() == each_once("cheap") + each_once("strong")
    assert [line["cost"]["usd"] for line in table.measure("cheap,strong")] == [1, 1]
    project.assert_sound()


def test_a_measurement_changes_no_standing(project, table):
    table.measure("strong")
    assert set(standings(table.status(status=3)).values()) == {"unasked"}
    assert project.bailiff("status", "--json", status=None).values == []
    assert {view["task_or_gate"] for view in project.listed()} == {"gate#measure#strong"}

    assert list(standings(table.run(status=1)).values()) == ["pass", "reject", "pass", "pass"]
    before = table.status(status=1), project.bailiff("status", "--json", status=1).values
    table.write_marked(("pass", "edited"))
    table.measure("cheap,strong")
    table.write_marked(*ROWS)

    assert (table.status(status=1), project.bailiff("status", "--json", status=1).values) == before
    assert project.show(item(3))["result"]["verdict"] == "pass"


def test_a_consumer_gets_no_measurement_and_gets_it_once_as_the_gates_verdict(project, table):
    consumer = CommandConsumer(project, "repair")
    routes = [table.model("cheap"), table.model("strong")]
    entry = consumer.entry(polarity=["negative"])
    project.write("bailiff.yaml", {"routes": routes, "consumers": [entry]})

    measure(table)
    assert [view["owed_to"] for view in project.listed()] == [[]] * 8
    assert consumer.noted("calls") == []
    for _ in range(2):
        lines = table.run(status=1)

    assert [line["owed_to"] for line in lines.values()] == [[], ["repair"], [], []]
    assert len(consumer.await_noted("effects")) == 1
    assert table.new_counts() == {"cheap": 4, "strong": 4}


def test_equal_rows_make_one_call_and_are_each_counted(project, table):
    rows = [(name, "Row 1. cheap:no", "reject") for name in "abc"]
    table.write(*rows, header=("id", "text", "human"))

    cheap, strong = table.measure("cheap,strong")
    table.labelled_gate(panel=LADDER)
    table.write(*rows, ("d", *rows[0][1:]), header=("id", "text", "human"))

    assert (cheap["rejects"]["right"], strong["passes"]["count"]) == (3, 3)
    assert len(rejected(table.run(status=1))) == 4
    assert table.new_requests() == [("cheap", 1), ("strong", 1)]
    project.assert_sound()


@pytest.mark.parametrize("has_a_twin", [False, True])
def test_a_renamed_route_is_the_same_judge_unless_another_has_its_model(project, table, has_a_twin):
    first = table.model("cheap")
    project.configure(first)
    table.measure("cheap")
    table.new_requests()
    renamed = first | {"name": "renamed", "classes": ["second"], "options": {"temperature": 1}}
    project.configure(renamed, *[first] * has_a_twin)

    table.measure("second")

    assert table.new_requests() == (each_once("cheap") if has_a_twin else [])


def test_a_class_with_another_model_is_measured_again_on_its_rejects_too(project, table):
    first = table.measure("cheap")
    table.new_requests()
    project.configure(table.model("strong", classes=["cheap"]))

    assert table.measure("cheap")[0]["disagrees"] == [item(2)]
    assert table.new_requests() == each_once("strong")
    assert rejected(table.run(status=1)) == [item(3)]
    table.judges("cheap", **QUARTER)
    assert table.measure("cheap") == first
    assert table.new_requests() == []
    project.assert_sound()


def test_a_reject_that_stands_is_not_credited_to_a_new_model(project, table):
    run(table)
    project.configure(table.model("strong", classes=["cheap"]))

    assert table.measure("cheap")[0]["disagrees"] == [item(2)]
    assert rejected(table.run(status=1)) == [item(2), item(3)]
    assert table.new_requests() == each_once("cheap") + each_once("strong")


@pytest.mark.parametrize("then", [run, ladder])
def test_what_an_interrupted_measure_had_is_kept_and_the_rest_is_asked_once(
    project, provider, table, then
):
    def reply(request):
        return (provider.held(by_marks) if row_in(request) > 2 else by_marks)(request)

    project.configure(table.model("cheap", reply, concurrency=1), table.model("strong"))
    measuring = project.start("measure", GATE, "--judges", "cheap")
    provider.await_requests(3)
    measuring.interrupt()
    provider.let_go()
    table.new_requests()

    then(table)
    measure(table)

    assert table.new_requests() == each_once("cheap")[2:] + each_once("strong")
    project.assert_sound()


@pytest.mark.parametrize("then", [run, ladder])
def test_a_measure_stops_at_its_cap_and_what_it_bought_is_kept(project, table, then):
    (line,) = table.measure("cheap", "--budget", "0.60", status=3)

    assert (line["labelled"], line["decided"], line["cost"]["usd"]) == (4, 2, 0.5)
    assert len(table.provider.requests()) == 2
    project.bailiff("budget", "gate", "none")
    then(table)
    measure(table)
    assert table.new_requests() == each_once("cheap") + each_once("strong")
    project.assert_sound()


def test_a_run_does_not_wait_for_a_measurement_that_another_sessions_cap_stopped(table):
    table.measure("cheap", "--session", "trial", "--budget", "0.60", status=3)

    run(table)

    assert table.new_requests() == each_once("cheap")


def test_a_dry_run_prices_only_what_is_yet_to_be_asked(project, table):
    table.measure("cheap")
    table.new_requests()

    (plan,) = table.measure("cheap,strong", "--dry-run")

    assert (plan["questions"], plan["new"], plan["next_calls"]["usd"]) == (8, 4, 1)
    assert project.bailiff("run", GATE, "--dry-run", "--json").value["new"] == 0
    assert table.new_requests() == []
    project.assert_sound(handoffs=4)
