"""Walks of the reference on gates and their verdicts."""

import yaml
from harness import CHECKOUT
from manual import Page

from walks.registry import tone_gate, walk


@walk("docs/reference/ledger.md")
def ci(reader):
    reader.copy_examples()
    reader.follow("bailiff run gate.yaml --ledger verdicts\n", statuses=[1, 0, 1])
    reader.follow("bailiff run gate.yaml --ledger verdicts --annotate", statuses=[1])


@walk("docs/reference/commands.md")
def commands(reader):
    reader.copy_examples()
    reader.do("bailiff run gate.yaml chapters/", status=1)
    reader.follow("bailiff check")


def mend_the_third_chapter(reader):
    reader.do("sed -i 's/Tobias laughed and poured her/She poured herself/' ../chapters/03-*")


@walk("docs/reference/evidence.md")
def evidence(reader):
    reader.copy_examples()
    reader.do("cd panel && bailiff run gate.yaml ../chapters/", status=1)
    (appeal,) = [
        b for b in Page("docs/reference/panels.md").shell_blocks if b.starts_with("bailiff appeal")
    ]
    reader.do(appeal.steps()[0].command)
    reader.do("bailiff run gate.yaml ../chapters/", status=1)
    mend_the_third_chapter(reader)
    reader.do("bailiff run gate.yaml ../chapters/")
    reader.follow("bailiff history")
    reader.follow("bailiff export", statuses=[0, 0, 1])
    reader.follow("bailiff run gate.yaml ../chapters/ --report")
    assert reader.do("cat verdicts.xml").count("<testcase ") == 3


@walk("docs/reference/gate-files.md")
def gate_files(reader):
    reader.copy_examples()
    reader.project.write("gate.yaml", reader.page.listing("yaml"))
    reader.project.write("epilogue.txt", "The ferry ran on time.\n")
    reader.follow("bailiff run gate.yaml chapters/ epilogue.txt", statuses=[1])
    assert len(reader.project.listed()) == 4
    parts = (reader.page.listing("yaml", part) for part in ("rubric", "split:", "neighbour:"))
    reader.project.write("book.yaml", "\n".join(parts))
    reader.project.write("book.md", "## One\n\nMira left.\n\n## Two\n\nShe came back.\n")
    assert "2 passed" in reader.do("bailiff run book.yaml")
    reader.project.write("tone.yaml", tone_gate())
    reader.follow("sed s/rubric/rubrik/", statuses=[0, 2])
    reader.follow("printf %s")


@walk("docs/reference/judges.md")
def judges(reader):
    reader.copy_examples()
    reader.do("cp -r judges fresh && cd judges")
    reader.follow("bailiff measure gate.yaml --judges cheap,careful\n")
    reader.follow("bailiff measure gate.yaml --judges cheap,careful --target")
    gate = (CHECKOUT / "examples/judges/gate.yaml").read_text()
    ladder = reader.page.listing("yaml", "rungs:")
    assert ladder in reader.do("bailiff measure gate.yaml --judges cheap,careful --target 85%")
    reader.project.write("judges/gate.yaml", gate + ladder)
    reader.follow("bailiff run", statuses=[3])

    reader.do("cd ../fresh")
    reader.project.write("fresh/gate.yaml", gate + reader.page.listing("yaml", "spot_check:"))
    reader.follow("bailiff run", statuses=[1, 0, 1])

    reader.project.write("labels.csv", reader.page.listing("csv"))
    reader.project.write("book.yaml", reader.page.listing("yaml", "labels:"))
    assert "2 labelled items" in reader.do("cd .. && bailiff measure book.yaml")


@walk("docs/reference/panels.md")
def panels(reader):
    reader.copy_examples()
    reader.do("cd panel")
    reader.follow("bailiff run", statuses=[1])
    reader.follow("bailiff show")
    reader.follow("bailiff appeal")


@walk("docs/reference/standing.md")
def standing(reader):
    reader.copy_examples()
    reader.do("bailiff run gate.yaml", status=1)
    reader.follow("sed -i", statuses=[0, 3])


@walk("docs/reference/tables.md")
def tables(reader):
    reader.copy_examples()
    reader.do("cd judges")
    gate = (CHECKOUT / "examples/judges/gate.yaml").read_text()
    assert yaml.safe_load(reader.page.listing("yaml")) == yaml.safe_load(gate)
    reader.follow("bailiff run gate.yaml\n", statuses=[1])
    reader.follow("sed ", statuses=[0, 2])
    reader.follow("bailiff status gate.yaml --report", statuses=[1, 0])
    reader.follow("bailiff run gate.yaml --min-pass")
