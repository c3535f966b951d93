"""`measure` holds judges' verdicts against labels, and proposes a ladder."""

from math import comb

import pytest
import yaml
from book import GATE, standings
from table import ONE_TRY, Table, item
from test_report_files import Page

BOTH = "cheap:no strong:no"
KNOWN = [
    *[("pass", "")] * 8,
    *[("pass", "cheap:no")] * 3,
    ("pass", BOTH),
    *[("reject", BOTH)] * 3,
    *[("reject", "strong:no")] * 4,
    ("reject", "cheap:no"),
    ("", "unlabelled"),
]
# `strong` is always right, and `cheap` finds half of the rejects.
CLEAR = [("pass", ""), ("reject", BOTH), ("reject", "strong:no")] * 12


@pytest.fixture
def table(project, provider):
    table = Table(project, provider)
    table.judges("cheap", "strong", price={"per_call": 0.25})
    table.labelled_gate()
    return table


def counts(line):
    return [(line[kind]["right"], line[kind]["count"]) for kind in ("passes", "rejects")]


def chance_at_bound(tally):
    """Of being right so often, for a judge whose true rate is the lower bound."""
    count, rate = tally["count"], tally["lower"]
    tail = range(tally["right"], count + 1)
    return sum(comb(count, k) * rate**k * (1 - rate) ** (count - k) for k in tail)


def rungs_in(line):
    return [(rung["seats"], rung.get("decides")) for rung in line["rungs"]]


# The figures.


def test_the_figures_of_a_known_table(project, table):
    table.write_marked(*KNOWN)

    cheap, strong, pair = lines = table.measure("cheap,strong,cheap+strong")

    assert table.new_counts() == {"cheap": 20, "strong": 20}
    assert [(line["judge"], line["labelled"], line["decided"]) for line in lines] == [
        ("cheap", 20, 20),
        ("strong", 20, 20),
        ("cheap+strong", 20, 12),
    ]
    assert [line["accuracy"] for line in lines] == pytest.approx([0.6, 0.9, 11 / 12])
    assert [line["kappa"] for line in lines] == pytest.approx([1 / 6, 19 / 24, 0.8])
    assert [line["base_rate"] for line in lines] == pytest.approx([0.6] * 3)
    assert list(map(counts, lines)) == [[(8, 12), (4, 8)], [(11, 12), (7, 8)], [(8, 8), (3, 4)]]
    chances = [chance_at_bound(line[kind]) for line in lines for kind in ("passes", "rejects")]
    assert chances == pytest.approx([0.1] * 6)
    test = {"judge": "strong", "only_this_right": 1, "only_that_right": 7, "p": 18 / 256}
    assert cheap["against"][0] == pytest.approx(test)
    assert (strong["disagrees"], pair["disagrees"]) == ([item(12), item(20)], [item(12)])
    assert [line["cost"]["usd"] for line in lines] == [5, 5, 10]
    assert [line["cost"]["usd_per_item"] for line in lines] == [0.25, 0.25, 0.5]
    assert cheap["cost"]["tokens_per_item"] == pytest.approx(cheap["cost"]["tokens"] / 20, abs=1)

    assert table.measure("cheap,strong,cheap+strong") == lines
    (surer,) = table.measure("cheap", "--confidence", "99%")
    assert chance_at_bound(surer["passes"]) == pytest.approx(0.01)
    assert table.new_requests() == []
    project.assert_sound(handoffs=40)


def test_a_figure_that_is_undefined_is_null(table):
    table.judges("cheap", "strong")
    table.write_marked(*[("pass", "strong:no")] * 2)

    cheap, pair = table.measure("cheap,cheap+strong")

    assert (cheap["accuracy"], cheap["kappa"], cheap["cost"]["usd"]) == (1, None, None)
    assert cheap["rejects"] == {"count": 0, "right": 0, "lower": 0}
    assert (pair["decided"], pair["accuracy"], pair["kappa"]) == (0, None, None)


def test_a_label_may_be_written_in_many_ways_and_the_gates_own_class_is_the_default(project, table):
    table.judges("reviewer")
    passes = [(word, "") for word in ("pass", "YES", "True", "1", " Pass ")]
    rejects = [(word, "reviewer:no") for word in ("Reject", "no", "FALSE", "0")]
    table.write_marked(*passes, *rejects, (" ", ""))

    line = project.bailiff("measure", GATE, "--json").value

    assert (line["judge"], counts(line)) == ("reviewer", [(5, 5), (4, 4)])


def test_a_label_may_be_one_of_the_contracts_own_verdicts(project, table):
    contract = {"required": ["verdict"], "properties": {"verdict": {"enum": ["approve", "revise"]}}}
    project.configure(project.scripted('{"verdict": "revise"}'))
    table.labelled_gate(return_contract=contract)
    table.write_marked(("Approve", ""), ("revise", ""), ("no", ""))

    assert counts(table.measure("reviewer")[0]) == [(0, 0), (2, 3)]


def test_an_item_with_no_answer_is_labelled_and_not_decided(table):
    table.labelled_gate(**ONE_TRY)
    table.write_marked(("pass", ""), ("pass", "cheap:fail"))

    lines = table.measure("cheap,strong", status=3)

    assert [(line["labelled"], line["decided"]) for line in lines] == [(2, 1), (2, 2)]
    table.new_requests()
    table.measure("cheap,strong", status=3)
    assert table.new_requests() == []
    table.measure("cheap,strong", "--retry-failed", status=3)
    assert table.new_requests() == [("cheap", 2)]


def test_a_person_is_told_the_agreement_beside_the_base_rate_and_where_they_differ(project, table):
    table.write_marked(*KNOWN)

    said = project.bailiff("measure", GATE, "--judges", "strong").stdout

    assert [
        part for part in ("90.0%", "60.0%", "$0.25", item(12), item(20)) if part not in said
    ] == []


def test_a_person_is_told_which_model_it_was_and_why_it_went_against_a_label(project, table):
    project.configure(table.model("small", classes=["cheap"]))
    table.write_marked(("pass", ""), ("pass", "small:no"))

    said = project.bailiff("measure", GATE, "--judges", "cheap").stdout

    assert "\ncheap (small)\n" in said
    assert f'labelled pass:\n- {item(2)}: It is a reject. It quotes "small:no"\n' in said


def test_a_routes_name_in_place_of_its_class_is_refused_before_anything_is_asked(project, table):
    project.configure(table.model("small", classes=["cheap"]))
    table.write_marked(("pass", ""))

    assert "has the classes [cheap]" in table.refusal("--judges", "small", command="measure")


def test_judges_with_no_item_in_common_are_not_said_to_agree(project, table):
    table.write_marked(("pass", ""))

    said = project.bailiff("measure", GATE, "--judges", "cheap,absent", status=3).stdout

    assert "cheap and absent cannot be compared" in said


# The ladder.


def test_no_ladder_is_offered_that_would_leave_everything_to_the_person(project, table):
    table.write_marked(("pass", ""))

    said = project.bailiff("measure", GATE, "--judges", "cheap", "--target", "85%").stdout

    assert "nothing" in said
    assert "rungs:" not in said


def test_each_judge_gets_only_the_verdicts_that_it_has_earned(table):
    table.write_marked(*CLEAR)

    # Of two judges, 12 right of 12 show 73.5%, and 24 of 24 show 85.8%. Of one, 12 show 77.9%.
    easy = table.measure("cheap,strong", "--target", "73%")[-1]
    hard = table.measure("cheap,strong", "--target", "0.74")[-1]
    alone = table.measure("cheap", "--target", "77%", "--last", "chief")[-1]
    hopeless = table.measure("cheap,strong", "--target", "86%")[-1]

    editor = (["editor"], None)
    assert rungs_in(easy) == [(["cheap"], ["reject"]), (["strong"], ["pass", "reject"]), editor]
    assert rungs_in(hard) == [(["strong"], ["reject"]), editor]
    assert rungs_in(alone) == [(["cheap"], ["reject"]), (["chief"], None)]
    assert rungs_in(hopeless) == [editor]
    shares = [line["share_to_last"] for line in (easy, hard, alone, hopeless)]
    assert shares == pytest.approx([0, 1 / 3, 2 / 3, 1])


@pytest.mark.parametrize(("judges", "target"), [("cheap,strong", "73%"), ("cheap+strong", "75%")])
def test_the_ladder_that_is_printed_can_be_pasted(project, table, judges, target):
    table.write_marked(*CLEAR)
    proposed = table.measure(judges, "--target", target)[-1]

    said = project.bailiff("measure", GATE, "--judges", judges, "--target", target).stdout

    pasted = yaml.safe_load(said[said.index("\npanel:\n") :].split("\n\n")[0])
    table.labelled_gate(**pasted)
    table.new_requests()
    share = proposed["share_to_last"]
    stands = list(standings(table.run(status=3 if share else 1)).values())
    assert stands.count("waiting") == round(share * len(CLEAR))
    assert table.new_requests() == []


@pytest.mark.parametrize(
    "arguments",
    [
        ["--judges", "cheap,cheap"],
        ["--judges", "cheap+"],
        ["--judges", "cheap+cheap"],
        ["--judges", "cheap#2"],
        ["--last", "cheap", "--judges", "cheap", "--target", "80%"],
        ["--target", "85"],
        ["--confidence", "100%"],
        ["--confidence", "0"],
        ["--report", "out.csv"],
    ],
    ids=" ".join,
)
def test_a_bad_option_is_refused_by_name(table, arguments):
    table.write_marked(("pass", ""))

    assert arguments[0] in table.refusal(*arguments, command="measure")


def test_a_misspelt_judge_waits_and_is_told_the_likely_name(project, table):
    table.write_marked(("pass", ""))

    said = project.bailiff("measure", GATE, "--judges", "chaep", status=3).stderr

    assert "did you mean 'cheap'" in said


@pytest.mark.parametrize("column", [None, "human"])
def test_nothing_is_measured_without_labels(table, column):
    table.gate(rows={"label": column})
    table.write_marked(("", ""))

    assert "label" in table.refusal("--judges", "cheap", command="measure")


def test_the_page_draws_the_judges_and_keeps_text_as_text(project, table):
    name = "<script>alert(1)</script>"
    table.write((name, "Row 1.", "no"), ("b", "Row 2.", "yes"), header=("id", "text", "human"))

    table.measure("cheap,strong", "--target", "80%", "--report", "judges.html")

    page = Page(project.folder / "judges.html")
    assert "svg" in page.tags
    assert page.tags.isdisjoint({"script", "img", "link"})
    assert [
        part for part in ("cheap", "strong", "editor", "50.0%", name) if part not in page.text
    ] == []


# Labels for texts.


@pytest.fixture
def chapters(project, book):
    names = project.write_chapters(3, slips=[2])
    book.gate(labels=project.write("labels.csv", f"item,label\n{names[0]},no\n{names[1]},no\n"))
    return names


def measured(project):
    """How many labels were used, and whether one was said to be outdated."""
    done = project.bailiff("measure", GATE, "--json")
    return done.value["labelled"], "outdated" in done.stderr


def test_a_labels_file_names_texts(project, chapters):
    line = project.bailiff("measure", GATE, "--json").value

    assert (counts(line), line["disagrees"]) == ([(0, 1), (1, 1)], chapters[:1])
    assert sorted(project.asked()) == chapters[:2]
    assert project.bailiff("measure", GATE, chapters[1], "--json").value["labelled"] == 1


@pytest.mark.parametrize("first", ["run", "measure"])
def test_a_label_is_outdated_while_its_text_is_not_the_one_first_read(project, chapters, first):
    project.bailiff(first, GATE, status=None)
    project.write(chapters[0], "Rewritten.\n")

    assert [measured(project), measured(project)] == [(1, True)] * 2
    assert "outdated" in project.bailiff("status", GATE, status=3).stderr
    project.write_chapters(1)
    assert measured(project) == (2, False)


@pytest.mark.parametrize("turns", [["yes"], [None, "no"]])
def test_a_label_that_is_changed_or_given_afresh_is_bound_anew(project, chapters, turns):
    measured(project)
    project.write(chapters[0], "Rewritten.\n")

    for label in turns:
        line = f"{chapters[0]},{label}\n" if label else ""
        project.write("labels.csv", f"item,label\n{line}{chapters[1]},no\n")
        assert measured(project) == (2 if label else 1, False)


@pytest.mark.parametrize("line", ["chapters/002.txt,perhaps", "chapters/001.txt,no"])
def test_a_mistake_in_a_labels_file_is_refused_with_its_line(project, chapters, line):
    project.write("labels.csv", f"item,label\n{chapters[0]},yes\n{line}\n")

    assert "labels.csv:3:" in project.bailiff("measure", GATE, status=2).stderr


def test_a_label_that_names_no_item_is_not_dropped_in_silence(project, chapters):
    project.write("labels.csv", f"item,label\n{chapters[0]},yes\nchapters/lost.txt,no\n")

    assert "chapters/lost.txt" in project.bailiff("measure", GATE).stderr


def test_a_label_whose_name_is_nearly_an_items_is_told_which(project, chapters):
    project.write("labels.csv", f"item,label\n{chapters[0]},yes\nchapters/02.txt,no\n")

    assert f"Did you mean {chapters[1]}?" in project.bailiff("measure", GATE).stderr


def test_a_limited_token_can_bind_labels(project, server, chapters):
    server.start()
    limits = ("--scope", "manage,observe", "--session-prefix", "team-", "--json")
    made = project.bailiff("token", "create", "team", *limits).values[0]
    project.environment["BAILIFF_TOKEN"] = made["token"]
    command = ("measure", GATE, "--server", server.url, "--session", "team-1")
    project.bailiff(*command)
    project.write(chapters[0], "Rewritten.\n")

    assert "outdated" in project.bailiff(*command).stderr


@pytest.mark.usefixtures("chapters")
def test_too_many_labels_are_refused_before_anything_is_stored(project):
    project.write("labels.csv", "item,label\n" + "".join(f"{n},yes\n" for n in range(20_001)))

    assert "20,000" in project.bailiff("measure", GATE, status=2).stderr
    assert not project.database.exists()
