"""`run --report` writes a page for people or JUnit XML for CI, whatever the texts hold."""

import json
from html.parser import HTMLParser
from xml.etree import ElementTree

import pytest
from harness import GATE, PASS, REJECT, Reply, handoff
from jury import on_panel, seat_route

MARKUP = "</p></failure>]]><script>alert(1)</script><img src=x onerror='y'> &amp; \" 第一回"
CONTROLS = "\x00\x01\x0b\x1b[31m\x7f\x85\ufffe\uffff\r\n"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags = set()
        self.attributes = set()
        self.text = ""
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.attributes |= {name for name, _ in attributes}

    def handle_data(self, data):
        self.text += data


def page(project, *arguments, status):
    project.bailiff("run", *arguments, "--report", "report.html", status=status)
    return Page(project.folder / "report.html")


def junit(project, *arguments, status):
    project.bailiff("run", *arguments, "--report", "report.xml", status=status)
    root = ElementTree.parse(project.folder / "report.xml").getroot()
    for suite in root:
        for count, tag in {"tests": "testcase", "failures": "failure", "errors": "error"}.items():
            assert int(suite.get(count)) == len(list(suite.iter(tag)))
    return root


def outcomes(root):
    return [
        (case.get("name"), *(part.tag for part in case if part.tag != "system-out"))
        for case in root.iter("testcase")
    ]


def test_a_reject_is_a_failure_and_no_verdict_is_an_error(project):
    broken = seat_route(project, "broken", Reply(stderr="Out of ink.", status=1))
    project.configure(project.route("judge"), broken)
    questions = [
        handoff(resource_id="passed"),
        handoff("A SLIP.", resource_id="rejected"),
        handoff(resource_id="failed", target_worker_class="broken", policy={"max_attempts": 1}),
        handoff(resource_id="waiting", target_worker_class="nobody", task_or_gate="tone"),
    ]
    file = project.write("all.json", questions)

    root = junit(project, file, status=3)

    assert [suite.get("name") for suite in root] == ["continuity", "tone"]
    expected = [("passed",), ("rejected", "failure"), ("failed", "error"), ("waiting", "error")]
    assert outcomes(root) == expected
    assert root.find(".//failure").text == "The text has a slip."
    assert "Out of ink." in root.find(".//error").text
    text = page(project, file, status=3).text
    assert "1 passed, 1 rejected, 1 waiting, 1 failed." in text
    assert text.index("The text has a slip.") < text.index("No slip found.")
    project.assert_sound()


def test_a_flagged_pass_fails_unless_it_is_accepted(project):
    project.configure(project.scripted('{"verdict": "reject"}', PASS))
    file = project.write("one.json", handoff(policy={"backoff_ms": 0}))

    assert outcomes(junit(project, file, status=1)) == [("letter", "failure")]
    assert outcomes(junit(project, file, "--accept-flagged", status=0)) == [("letter",)]
    assert "discarded_negative" in page(project, file, status=1).text
    project.assert_sound()


def test_a_report_has_each_vote_and_the_appeal_and_nothing_withheld(project):
    verdicts = {"first": "pass", "second": "reject", "chair": "reject", "senior": "pass"}
    reasons = {seat: f"So thinks the {seat}." for seat in verdicts}
    replies = {s: json.dumps({"reason": reasons[s], "verdict": v}) for s, v in verdicts.items()}
    project.configure(*(seat_route(project, seat, reply) for seat, reply in replies.items()))
    project.ask(status=1, **on_panel(private="gold answer", forbidden_text=["the butler did it"]))
    project.bailiff("appeal", "letter", "--reason", "It is a dream.", "--class", "senior")

    root = junit(project, "one.json", status=1)
    text = page(project, "one.json", status=1).text

    assert outcomes(root) == [("letter", "failure"), ("letter",)]
    assert all(reasons[seat] in root.find(".//failure").text for seat in list(verdicts)[:3])
    assert all(said in text for said in [*reasons.values(), "reject 1-2", "It is a dream."])
    for written in (text, ElementTree.tostring(root, "unicode")):
        assert "gold answer" not in written
        assert "butler" not in written
    assert outcomes(junit(project, "one.json", "--accept-appeals", status=0)) == [("letter",)] * 2
    project.assert_sound()


def test_no_text_of_a_user_or_a_reviewer_becomes_markup(project):
    hostile = MARKUP + CONTROLS
    output = {"reason": hostile + "长" * 700, "verdict": MARKUP, hostile: [{hostile: hostile}]}
    rude = project.scripted(json.dumps(output), classes=[MARKUP], model=MARKUP)
    broken = seat_route(project, "broken", Reply(stderr=hostile.encode() + b"\xff\xc3", status=1))
    project.configure(rude, broken)
    common = {"task_or_gate": MARKUP, "return_contract": {"type": "object"}}
    panel = on_panel({"seats": [MARKUP, MARKUP], "different_models": False})
    questions = [
        handoff(resource_id=MARKUP, handoff_id=MARKUP, target_worker_class=MARKUP, **common),
        handoff(resource_id="panel", **panel, **common),
        handoff(target_worker_class="broken", policy={"max_attempts": 1}, **common),
    ]
    file = project.write("all.json", json.dumps(questions))
    project.bailiff("run", file, status=3)
    project.bailiff("appeal", MARKUP, "--reason", hostile.replace("\0", ""))

    root = junit(project, file, status=3)
    shown = page(project, file, status=3)

    assert root[0].get("name") == root[0][0].get("name") == MARKUP
    assert root[0][0].find("failure").text.startswith(MARKUP)
    junit_tags = {"testsuites", "testsuite", "testcase", "failure", "error", "system-out"}
    assert {element.tag for element in root.iter()} == junit_tags
    assert MARKUP in shown.text
    assert shown.tags.isdisjoint({"script", "img", "link", "a", "failure"})
    assert shown.attributes <= {"lang", "charset", "name", "content", "http-equiv", "class", "open"}
    assert set(shown.text).isdisjoint(CONTROLS[:4])
    assert "\x1b" not in project.bailiff("history", MARKUP).stdout
    project.assert_sound()


@pytest.mark.parametrize(
    "path", ["report.txt", "report", "", "missing/report.xml", "folder.html", "gate.json/r.xml"]
)
def test_a_report_that_cannot_be_written_is_refused_before_anything_is_asked(project, path):
    project.write_chapters(1)
    (project.folder / "folder.html").mkdir()

    assert "--report" in project.bailiff("run", *GATE, "--report", path, status=2).stderr

    assert project.calls() == []
    assert not project.database.exists()


def test_a_report_replaces_the_last_and_leaves_the_json_as_it_is(project):
    project.configure(project.scripted(REJECT))
    file = project.folder / project.write("结果.XML", "stale " * 10_000)

    view = project.ask("--report", file.name, status=1)

    assert view["result"]["verdict"] == "reject"
    assert outcomes(ElementTree.parse(file).getroot()) == [("letter", "failure")]
    project.assert_sound()
