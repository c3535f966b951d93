"""A table under a short gate, and mock models whose verdict on each row is written in that row."""

import csv
import io
import json
import re
from collections import Counter

from book import GATE, Book
from jury import as_model, model_route

TABLE = "rows.csv"
PEOPLE = {"name": "people", "kind": "human", "classes": ["editor"]}
ONE_TRY = {"policy": {"max_attempts": 1}}


def item(row_id):
    return f"{TABLE}#{row_id}"


def verdict(word, quote="Row"):
    """An answer by the standard contract."""
    evidence = [{"quote": quote, "fault": "A slip."}] if word == "reject" else []
    return {"reason": f"It is a {word}.", "evidence": evidence, "verdict": word}


def by_marks(request):
    """A model rejects a text that has `MODEL:no`, and makes no sense of one with `MODEL:fail`."""
    model, text = request.json["model"], request.prompt[1]
    if f"{model}:fail" in text:
        return as_model(model, "I would rather not say.")(request)
    word = "reject" if f"{model}:no" in text else "pass"
    return as_model(model, json.dumps(verdict(word, f"{model}:no")))(request)


def row_in(request):
    return int(re.search(r"Row (\d+)\.", request.prompt[1])[1])


class Table(Book):
    """Until `judges` is called, its judge is reviewers/reader.sh, which reads the column `text`."""

    def __init__(self, project, provider=None):
        super().__init__(project)
        self.provider = provider
        self._requests_counted = 0

    def gate(self, source=TABLE, rows=(), **fields):
        """A member of `rows` that is None is left out."""
        rows = {"from": source, "id": "id", "input": ["text"]} | dict(rows)
        rows = {name: value for name, value in rows.items() if value is not None}
        return self.project.write(GATE, {"rubric": ["No slips."], "rows": rows} | fields)

    def labelled_gate(self, **fields):
        return self.gate(rows={"label": "human"}, **fields)

    def write(self, *rows, header=("id", "text")):
        lines = io.StringIO()
        csv.writer(lines).writerows([header, *rows])
        return self.project.write(TABLE, lines.getvalue())

    def write_marked(self, *rows):
        """Each row is a label and its marks. Their ids count from 1."""
        cells = [(n, f"Row {n}. {marks}", label) for n, (label, marks) in enumerate(rows, 1)]
        return self.write(*cells, header=("id", "text", "human"))

    def model(self, name, reply=by_marks, classes=None, **settings):
        """A route that is named after its model, as its class is by default."""
        return model_route(self.provider, name, classes or [name], reply, **settings)

    def judges(self, *names, **settings):
        """A model for each class that is named, and a person for `editor`."""
        self.project.configure(*(self.model(name, **settings) for name in names), PEOPLE)

    def measure(self, judges, *arguments, status=0):
        """The lines that --json prints."""
        asked = ("measure", GATE, "--judges", judges, "--json", *arguments)
        return self.project.bailiff(*asked, status=status).values

    def new_requests(self):
        """The model and the row of each request since this was last asked, sorted."""
        requests = self.provider.requests()[self._requests_counted :]
        self._requests_counted += len(requests)
        return sorted((request.json["model"], row_in(request)) for request in requests)

    def new_counts(self):
        return Counter(model for model, _ in self.new_requests())

    def refusal(self, *arguments, command="run"):
        """What a command says as it refuses, before it has stored anything."""
        said = self.project.bailiff(command, GATE, *arguments, status=2).stderr
        assert not self.project.database.exists()
        return said
