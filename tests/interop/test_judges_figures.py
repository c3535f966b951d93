"""`measure` gives the figures that others published, and those that their libraries compute."""

import itertools

import pytest
from harness import Project
from recorded_judges import (
    TTCW_JUDGES,
    Replay,
    in_both_orders,
    llmbar,
    lower_bound,
    read_table,
    ttcw,
)
from sklearn.metrics import accuracy_score, cohen_kappa_score, confusion_matrix
from statsmodels.stats.contingency_tables import mcnemar

# One is worse than chance, and one has answers that cannot be read.
LLMBAR_JUDGES = ("ChatGPT.Vanilla", "PaLM2.Vanilla", "GPT-4.Metrics_Reference")
SUBSETS = ("Natural", "Neighbor", "GPTInst", "GPTOut", "Manual")
# From section 3.1 of Evaluating_LLM.ipynb, as TTCW's SOURCE.md gives them.
BALANCED_ACCURACY = {
    "gemini-pro": 0.46,
    "cgpt": 0.49,
    "claudev2": 0.50,
    "claudev21": 0.52,
    "claudev13": 0.53,
    "gpt4": 0.54,
    "claude3-opus": 0.58,
}


def close_to(value):
    return pytest.approx(value, rel=1e-9, abs=0)


def replayed(tmp_path_factory, data, judges):
    project = Project(tmp_path_factory.mktemp("judges"))
    with Replay(project, data, judges) as replay:
        yield replay
    project.close()


@pytest.fixture(scope="module")
def on_llmbar(tmp_path_factory):
    """Its store serves all the tests here, so that each answer is fetched once."""
    judges = [
        judge
        for name in LLMBAR_JUDGES
        for judge in (f"{name}.ab", f"{name}.ba", in_both_orders(name))
    ]
    yield from replayed(tmp_path_factory, llmbar(), judges)


@pytest.fixture(scope="module")
def on_ttcw(tmp_path_factory):
    yield from replayed(tmp_path_factory, ttcw(), [*TTCW_JUDGES, "gpt4+claude3-opus"])


@pytest.fixture(params=["on_llmbar", "on_ttcw"])
def replay(request):
    return request.getfixturevalue(request.param)


def decided_by(judge, items):
    return [item for item in items if item.verdict_of(judge)]


def labels_and_verdicts(judge, items):
    decided = decided_by(judge, items)
    return [item.label for item in decided], [item.verdict_of(judge) for item in decided]


def right(line):
    return line["passes"]["right"] + line["rejects"]["right"]


@pytest.mark.parametrize("subset", SUBSETS)
def test_llmbar_has_its_published_counts(on_llmbar, subset):
    items = [item for item in llmbar().items if item.subset == subset]
    figures = on_llmbar.figures(items)
    rows = {r["judge"]: r for r in read_table("llmbar/published.csv") if r["subset"] == subset}
    for name in LLMBAR_JUDGES:
        ab, ba, both = (figures[j] for j in (f"{name}.ab", f"{name}.ba", in_both_orders(name)))
        # Upstream counts two unreadable answers as the same. To bailiff they decide nothing.
        unread = sum(i.answers[f"{name}.ab"] is i.answers[f"{name}.ba"] is None for i in items)
        ours = {
            "correct_False": f"{right(ab)} / {ab['labelled']}",
            "correct_True": f"{right(ba)} / {ba['labelled']}",
            "correct_both": f"{right(both)} / {both['labelled']}",
            "equal": f"{both['decided'] + unread} / {both['labelled']}",
        }
        assert ours == {column: rows[name][column].split(" = ")[0] for column in ours}, name


def test_ttcw_has_its_published_balanced_accuracies(on_ttcw):
    def balanced_accuracy(line):
        passes, rejects = line["passes"], line["rejects"]
        good = passes["right"] + rejects["count"] - rejects["right"]
        bad = rejects["right"] + passes["count"] - passes["right"]
        return (passes["right"] / good + rejects["right"] / bad) / 2

    figures = on_ttcw.overall
    ours = {judge: balanced_accuracy(figures[judge]) for judge in TTCW_JUDGES}
    print("\nBalanced accuracy:", ", ".join(f"{judge} {ours[judge]:.4f}" for judge in ours))
    assert {judge: round(value, 2) for judge, value in ours.items()} == BALANCED_ACCURACY


def test_the_confusion_table_and_kappa_agree_with_scikit_learn(replay):
    items = replay.data.items
    all_labels = [item.label for item in items]
    base_rate = max(map(all_labels.count, set(all_labels))) / len(items)
    for judge, line in replay.overall.items():
        labels, verdicts = labels_and_verdicts(judge, items)
        table = confusion_matrix(labels, verdicts, labels=["pass", "reject"])
        for place, name in enumerate(("passes", "rejects")):
            counts = line[name]["count"], line[name]["right"]
            assert counts == (table[:, place].sum(), table[place, place]), judge
        assert (line["labelled"], line["decided"]) == (len(items), len(labels)), judge
        assert line["accuracy"] == close_to(accuracy_score(labels, verdicts)), judge
        assert line["kappa"] == close_to(cohen_kappa_score(labels, verdicts)), judge
        assert line["base_rate"] == close_to(base_rate), judge
        wrong = [i.name for i in decided_by(judge, items) if i.verdict_of(judge) != i.label]
        assert sorted(line["disagrees"]) == sorted(wrong), judge


def test_the_bounds_agree_with_scipy(replay):
    items = replay.data.items
    for figures, alpha in [
        (replay.overall, 0.1),
        (replay.figures(items[:100], "--confidence", "99.9%"), 0.001),
        # So few labels reach the ends, such as a verdict that is never given, or always right.
        (replay.figures(items[:3]), 0.1),
    ]:
        for judge, line in figures.items():
            for said in (line["passes"], line["rejects"]):
                expected = lower_bound(said["right"], said["count"], alpha)
                assert said["lower"] == close_to(expected), (judge, said)


@pytest.mark.parametrize("labels", [20, None])
def test_mcnemar_agrees_with_statsmodels(replay, labels):
    items = replay.data.items[:labels]
    figures = replay.figures(items) if labels else replay.overall
    for this, that in itertools.permutations(replay.judges, 2):
        table = [[0, 0], [0, 0]]
        for item in decided_by(this, decided_by(that, items)):
            table[item.verdict_of(this) != item.label][item.verdict_of(that) != item.label] += 1
        (ours,) = (each for each in figures[this]["against"] if each["judge"] == that)
        assert ours == {
            "judge": that,
            "only_this_right": table[0][1],
            "only_that_right": table[1][0],
            "p": close_to(mcnemar(table, exact=True).pvalue),
        }, this


def test_a_class_is_asked_about_an_item_once_however_often_it_is_measured(replay):
    classes = [judge for judge in replay.overall if "+" not in judge]
    replay.figures(replay.data.items[::10])
    ids = [item.id for item in replay.data.items]
    assert sorted(replay.calls) == sorted(itertools.product(classes, ids))
