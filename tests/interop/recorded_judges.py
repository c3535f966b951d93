"""Replays through routes what models answered on two public data sets, LLMBar and TTCW.

Each recorded column is a class, with a route and a model of its name. The labels are those of
LLMBar's authors and of TTCW's experts; the SOURCE.md beside each set credits them.
"""

import contextlib
import copy
import csv
import functools
import io
import json
import re
import shutil
from dataclasses import dataclass

from harness import Project, outside_data, wait_until
from jury import as_model, model_route
from provider import Provider
from scipy.stats import beta

GATE = "recorded.json"
TABLE = "items.csv"
VERDICTS = ("pass", "reject")
PEOPLE = {"name": "people", "kind": "human", "classes": ["editor"]}


@dataclass
class Item:
    id: str
    subset: str | None
    shown: dict
    label: str
    # A verdict for each class, or None where the model's answer could not be read.
    answers: dict

    @property
    def name(self):
        return f"{TABLE}#{self.id}"

    def verdict_of(self, judge):
        """What `a` or `a+b` decides, if anything."""
        first, *others = (self.answers[seat] for seat in seats_of(judge))
        return first if all(other == first for other in others) else None

    def is_unreadable_for(self, judge):
        return any(self.answers[seat] is None for seat in seats_of(judge))


@dataclass
class DataSet:
    rubric: str
    id_pattern: str
    items: list


def read_table(name):
    with outside_data(f"judges/{name}").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


@functools.cache
def llmbar():
    verdicts = {"1": "pass", "2": "reject", "": None}
    items = [
        Item(
            row["id"],
            row["subset"],
            {column: row[column] for column in ("input", "output_1", "output_2")},
            verdicts[row["human"]],
            {column: verdicts[row[column]] for column in row if column.endswith((".ab", ".ba"))},
        )
        for row in read_table("llmbar/items.csv")
    ]
    subsets = "|".join({item.subset for item in items})
    return DataSet("Output 1 is the better of the two.", rf"(?:{subsets})-\d{{3}}", items)


TTCW_JUDGES = ("gemini-pro", "cgpt", "claudev2", "claudev21", "claudev13", "gpt4", "claude3-opus")


@functools.cache
def ttcw():
    def verdict(cell):
        return "pass" if cell == "yes" else "reject"

    items = [
        Item(
            row["id"],
            None,
            {"question": row["question"]},
            verdict(row["human"]),
            {judge: verdict(row[judge]) for judge in TTCW_JUDGES},
        )
        for row in read_table("ttcw/labels.csv")
    ]
    return DataSet("The answer to the question is yes.", r"story_[\w.]+_test\d+", items)


def in_both_orders(judge):
    return f"{judge}.ab+{judge}.ba"


def seats_of(*judges):
    return list(dict.fromkeys(seat for judge in judges for seat in judge.split("+")))


def output_for(item, verdict):
    """An answer under the standard contract, in which a reject must quote the item."""
    evidence = [{"quote": item.id, "fault": "As recorded."}] if verdict == "reject" else []
    return {"reason": "As recorded.", "evidence": evidence, "verdict": verdict}


def lower_bound(right, count, alpha):
    """One-sided Clopper-Pearson."""
    return beta.ppf(alpha, right, count - right + 1) if right else 0


class Replay(contextlib.AbstractContextManager):
    """A project with a gate over the data set, a route for each seat of the judges, and people."""

    def __init__(self, project, data, judges):
        self.project = project
        self.data = data
        self.judges = judges
        # The (class, id) of each call to a model.
        self.calls = []
        self._items = {item.id: item for item in data.items}
        self._provider = Provider(project)
        routes = [
            model_route(self._provider, seat, [seat], self._reply) for seat in seats_of(*judges)
        ]
        project.configure(*routes, PEOPLE)
        self.write_gate()

    @functools.cached_property
    def overall(self):
        """The figures on all the items."""
        return self.figures(self.data.items)

    def __exit__(self, *_):
        self._provider.close()

    def _reply(self, request):
        seat = request.json["model"]
        item = self._items[re.search(self.data.id_pattern, request.prompt[1])[0]]
        self.calls.append((seat, item.id))
        verdict = item.answers[seat]
        text = json.dumps(output_for(item, verdict)) if verdict else "Neither will do."
        return as_model(seat, text)(request)

    def twin(self):
        """A copy of the project and its store, whose calls go to the same mock."""
        twin = copy.copy(self)
        (root := self.project.root / "twin").mkdir()
        twin.project = Project(root)
        twin.project.environment = self.project.environment
        ignore = shutil.ignore_patterns("*.sock")
        shutil.copytree(self.project.folder, twin.project.folder, ignore=ignore, dirs_exist_ok=True)
        return twin

    def item_named(self, name):
        return self._items[name.removeprefix(f"{TABLE}#")]

    def write_table(self, labelled=(), unlabelled=()):
        text = io.StringIO()
        table = csv.writer(text)
        table.writerow(["id", *self.data.items[0].shown, "human"])
        table.writerows([item.id, *item.shown.values(), item.label] for item in labelled)
        table.writerows([item.id, *item.shown.values(), ""] for item in unlabelled)
        self.project.write(TABLE, text.getvalue())

    def gate(self, **fields):
        # The id is shown so that the mock can tell which item it is asked about.
        shown = ["id", *self.data.items[0].shown]
        rows = {"from": TABLE, "id": "id", "input": shown, "label": "human"}
        # A recording has nothing else to say on a second attempt.
        return {"rubric": [self.data.rubric], "rows": rows, "policy": {"max_attempts": 1}} | fields

    def write_gate(self, **fields):
        self.project.write(GATE, self.gate(**fields))

    def measure(self, labelled, *arguments):
        """Measures the judges on these items' labels. An unreadable answer must give status 3."""
        self.write_table(labelled)
        pairs = ((item, judge) for item in labelled for judge in self.judges)
        status = 3 if any(item.is_unreadable_for(judge) for item, judge in pairs) else 0
        judges = ",".join(self.judges)
        return self.project.bailiff("measure", GATE, "--judges", judges, *arguments, status=status)

    def figures(self, labelled, *arguments):
        """The line of `measure --json` for each judge."""
        lines = self.measure(labelled, "--json", *arguments).values
        assert [line["judge"] for line in lines] == list(self.judges)
        return dict(zip(self.judges, lines, strict=True))

    def answer_as_labelled(self, server, count):
        """Awaits this many reviews in the inbox, and gives each its label. Returns their items."""
        api = server.start()

        def full_inbox():
            reviews = api.whole("list_reviews", "reviews")
            return len(reviews) >= count and reviews

        items = []
        for review in wait_until(full_inbox, f"{count} reviews in the inbox"):
            item = self.item_named(review["resource_id"])
            packet = api.get_review(attempt_id=review["attempt_id"])
            names = {name: packet[name] for name in ("attempt_id", "fingerprint")}
            api.answer_review(**names, output=output_for(item, item.label))
            items.append(item)
        server.stop()
        return items
