"""Walks of the reference on gates and their verdicts."""

import yaml
from harness import CHECKOUT

from walks.registry import tone_gate, walk


@walk("docs/reference/evidence.md")
def evidence(reader):
    reader.copy_examples()
    reader.do("bailiff run gate.yaml", status=1)
    reader.do("sed -i 's/Tobias laughed and poured her/She poured herself/' chapters/03-*")
    reader.do("bailiff run gate.yaml")
    reader.follow("bailiff history")
    reader.follow("bailiff export")


@walk("docs/reference/gate-files.md")
def gate_files(reader):
    reader.copy_examples()
    reader.project.write("gate.yaml", reader.page.listing("yaml"))
    reader.do("bailiff run gate.yaml chapters/", status=1)
    parts = (reader.page.listing("yaml", part) for part in ("rubric", "split:", "neighbour:"))
    reader.project.write("book.yaml", "\n".join(parts))
    reader.project.write("book.md", "## One\n\nMira left.\n\n## Two\n\nShe came back.\n")
    assert "2 passed" in reader.do("bailiff run book.yaml")
    reader.project.write("tone.yaml", tone_gate())
    reader.follow("printf %s")


@walk("docs/reference/judges.md")
def judges(reader):
    reader.copy_examples()
    reader.project.write("labels.csv", reader.page.listing("csv"))
    gate = "rubric: [No one speaks or acts after dying.]\nlabels: labels.csv\n"
    reader.project.write("book.yaml", gate)
    assert "2 labelled items" in reader.do("bailiff measure book.yaml chapters/")
    built = reader.do("cd judges && bailiff measure gate.yaml --judges cheap,careful --target 85%")
    assert reader.page.listing("yaml", "rungs:") in built


@walk("docs/reference/panels.md")
def panels(reader):
    reader.copy_examples()
    reader.do("cd panel")
    reader.follow("bailiff run", statuses=[1])


@walk("docs/reference/tables.md")
def tables(reader):
    gate = yaml.safe_load((CHECKOUT / "examples/judges/gate.yaml").read_text())
    assert yaml.safe_load(reader.page.listing("yaml")) == {"rows": gate["rows"]}
