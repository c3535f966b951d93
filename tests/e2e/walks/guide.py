"""Walks of the README and the guide."""

import json
import shlex

import yaml
from book import docx, paragraph
from harness import CHECKOUT
from provider import says

from walks.registry import walk

CHAPTERS = {
    "The Mill": "The wheel had not turned since the flood.",
    "The Flood": "The miller went down to the sluice. Aldous drowned there.\n\n"
    "In the morning Aldous opened the shutters.",
    "The Thaw": "By April the race ran clear.",
}
EXAMPLE_GATE = (CHECKOUT / "examples/judges/gate.yaml").read_text()


def start_a_book(reader):
    reader.do("bailiff init book && cd book")


def append(reader, file, text):
    reader.do(f"printf %s {shlex.quote(text)} >> {file}")


@walk("README.md")
def readme(reader):
    reader.do("bailiff init")
    reader.project.write("gate.yaml", reader.page.listing("yaml"))
    reader.follow("bailiff run gate.yaml", statuses=[1])


@walk("docs/guide/book.md")
def book(reader):
    reader.follow("bailiff init", statuses=[0, 0, 1])
    reader.do("rm -r chapters")
    gate = reader.page.listing("yaml")
    reader.project.write("my-book/gate.yaml", gate)
    text = "".join(f"## {title}\n\n{body}\n\n" for title, body in CHAPTERS.items())
    reader.project.write("my-book/book.md", text)
    reader.follow("bailiff run gate.yaml --dry-run")
    reader.follow("bailiff run gate.yaml\n", statuses=[1])
    reader.do("sed -i 's/Aldous opened/his widow opened/' book.md")
    reader.follow("bailiff status", statuses=[3, 0])
    reader.follow("bailiff run gate.yaml --report")
    assert "The Flood" in reader.do("cat verdicts.html")

    parts = (paragraph(title, "Heading1") + paragraph(f"{title} again.") for title in CHAPTERS)
    reader.project.write("my-book/book.docx", docx("".join(parts)))
    reader.project.write("my-book/book.txt", "".join(f"Chapter {n}\nDay {n}.\n" for n in "123"))
    for number in "123":
        reader.project.write(f"my-book/chapters/{number}.txt", f"Night {number}.\n")
    others = [span for span in reader.page.code_spans() if span.startswith("texts: {")]
    assert len(others) == 3
    for texts in others:
        reader.project.write("my-book/gate.yaml", yaml.safe_load(gate) | yaml.safe_load(texts))
        assert "3 passed, 0 rejected. 3 asked now" in reader.do("bailiff run gate.yaml")


@walk("docs/guide/model.md")
def model(reader, provider):
    start_a_book(reader)
    (shown,) = yaml.safe_load(reader.page.listing("yaml"))["routes"]
    answer = '{"reason": "Fine.", "evidence": [], "verdict": "pass"}'
    reply = says(answer, usage=(493, 18), model=shown["model"])
    route = provider.route("openai", reply, name=shown["name"]) | shown
    reader.project.write("book/bailiff.yaml", {"routes": [route]})
    reader.do(f"export MODEL_KEY={reader.project.environment['MODEL_KEY']}")
    reader.follow("bailiff doctor")
    gate = yaml.safe_load(reader.do("cat gate.yaml"))
    rules = yaml.safe_load(reader.page.listing("yaml", "rubric:"))
    reader.project.write("book/gate.yaml", gate | rules)
    reader.follow("bailiff run gate.yaml --dry-run")
    reader.follow("bailiff run gate.yaml --budget", statuses=[3])
    reader.follow("bailiff run gate.yaml --budget")


@walk("docs/guide/table.md")
def table(reader):
    reader.copy_examples()
    reader.do("cd judges")
    assert yaml.safe_load(reader.page.listing("yaml")) == yaml.safe_load(EXAMPLE_GATE)
    reader.follow("bailiff run gate.yaml\n", statuses=[1])
    reader.follow("bailiff status gate.yaml --report", statuses=[1, 0])
    reader.follow("head -11", statuses=[0, 1])
    reader.follow("bailiff run gate.yaml --min-pass")


@walk("docs/guide/judges.md")
def judges(reader):
    start_a_book(reader)
    reader.follow("bailiff status gate.yaml --report", statuses=[3])
    labels = reader.page.listing("csv")
    names = [line.split(",")[0] for line in labels.splitlines()]
    assert reader.do("cut -d, -f1 names.csv").split() == names
    reader.project.write("book/labels.csv", labels)
    append(reader, "gate.yaml", reader.page.listing("yaml", "labels:"))
    reader.follow("bailiff measure gate.yaml\n")

    reader.copy_examples()
    reader.do("cp -r ../judges ../fresh && cd ../judges")
    reader.follow("bailiff measure gate.yaml --judges cheap,careful\n")
    reader.follow("bailiff measure gate.yaml --judges cheap,careful --target")
    ladder = reader.page.listing("yaml", "rungs:")
    assert ladder in reader.do("bailiff measure gate.yaml --judges cheap,careful --target 85%")
    append(reader, "gate.yaml", ladder)
    reader.follow("bailiff run", statuses=[3])

    reader.do("cd ../fresh")
    append(reader, "gate.yaml", reader.page.listing("yaml", "spot_check:"))
    reader.do("bailiff run gate.yaml", status=1)
    reader.do("bailiff worker --class editor --until-idle -- python3 ./judge.py careful")
    reader.follow("bailiff status", statuses=[1])


def pass_in_the_inbox(reader, token, gate):
    """As the page does it, for the first of that gate's reviews."""

    def call(path, body=None):
        data = f"--json {shlex.quote(json.dumps(body))}" if body else ""
        asked = f"curl -fsS -H 'Authorization: Bearer {token}' {data} 127.0.0.1:7433/v1/{path}"
        return json.loads(reader.do(asked))

    waiting = [one for one in call("reviews")["reviews"] if one["task_or_gate"] == gate]
    review = f"reviews/{min(waiting, key=lambda one: one['resource_id'])['attempt_id']}"
    output = {"reason": "It reads well.", "evidence": [], "verdict": "pass"}
    call(f"{review}/answer", {"fingerprint": call(review)["fingerprint"], "output": output})


@walk("docs/guide/people.md")
def people(reader):
    start_a_book(reader)
    reader.project.write("book/bailiff.yaml", reader.page.listing("yaml", "routes:"))
    reader.follow("bailiff serve")
    token = reader.follow("bailiff token create").splitlines()[0]
    voice = yaml.safe_load(reader.page.listing("yaml", "rubric:"))
    reader.project.write("book/voice.yaml", voice)
    reader.follow("bailiff run voice.yaml", statuses=[3])
    pass_in_the_inbox(reader, token, "voice")
    reader.follow("bailiff run voice.yaml", statuses=[3])
    reader.follow("bailiff link")

    del voice["target_worker_class"]
    panel = yaml.safe_load(reader.page.listing("yaml", "panel:"))
    reader.project.write("book/votes.yaml", voice | panel)
    assert "3 waiting" in reader.do("bailiff run votes.yaml", status=3)

    reader.follow("bailiff run gate.yaml\n", statuses=[1, 0])
    pass_in_the_inbox(reader, token, "gate#appeal")
    reader.follow("bailiff run gate.yaml --accept-appeals")


@walk("docs/guide/ci.md")
def ci(reader):
    start_a_book(reader)
    reader.do("export GIT_{AUTHOR,COMMITTER}_{NAME=writer,EMAIL=writer@example.invalid}")
    append(reader, "bailiff.yaml", reader.page.listing("yaml"))
    reader.follow("bailiff run gate.yaml\n", statuses=[1, 0, 0, 0])
    reader.follow("git clone", statuses=[0, 0, 1])
    reader.follow("bailiff run gate.yaml --annotate", statuses=[1])
    assert reader.do("cat verdicts.xml").count("<testcase ") == 3
    reader.follow("bailiff key create")


@walk("docs/guide/python.md")
def agent(reader):
    """The page's Python is run by the interop tests."""
    start_a_book(reader)
    server = json.loads(reader.page.listing("json"))["mcpServers"]["gates"]
    request = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    command = shlex.join([server["command"], *server["args"]])
    reply = json.loads(reader.do(command, typed=request + "\n"))
    assert [tool["name"] for tool in reply["result"]["tools"]] == ["judge", "status"]
