"""An agent writes, has its text judged and mends it, through the official MCP clients."""

import json
import subprocess

import pytest
from book import Book
from harness import BAILIFF, DEADLINE_S
from mcp_clients import connect

DRAFT = "The ferry left at dawn.\nA SLIP.\n"


@pytest.fixture
def book(project):
    project.write("chapters/1.txt", "The lamp was lit.\n")
    return Book(project)


def gates(project, *arguments, library="python"):
    program = {"command": str(BAILIFF), "args": ["mcp", *(arguments or ("--gate", "gate.yaml"))]}
    return connect(
        library,
        "auto",
        {"program": program | {"cwd": str(project.folder), "env": project.environment}},
    )


@pytest.mark.parametrize("library", ["python", "client"])
def test_write_judge_and_mend(project, book, library):
    with gates(project, library=library) as agent:
        assert agent.tools == ["judge", "status"]
        project.write("chapters/2.txt", DRAFT)
        rejected = agent.call("judge", item="chapters/2.txt")
        finding = {"file": "chapters/2.txt", "line": 2, "quote": "A SLIP.", "fault": "A slip."}
        told = {
            "item": "chapters/2.txt",
            "standing": "reject",
            "reason": "Read.",
            "findings": [finding],
        }
        assert rejected == {"totals": {"reject": 1}, "items": [told]}
        (draft,) = agent.call("judge", text=DRAFT)["items"]
        assert (draft["item"], draft["standing"]) == ("-", "reject")
        assert agent.call("status")["totals"] == {"unasked": 1, "reject": 1}

        project.write("chapters/2.txt", DRAFT.replace("A SLIP.", "Nobody waved."))
        assert agent.call("judge", item=str(project.folder / "chapters/2.txt"))["totals"] == {
            "pass": 1
        }
    book.run("chapters/2.txt")
    assert len(book.new_calls()) == 2


def test_the_agent_chooses_no_rubric_no_judge_and_no_other_file(project, book):
    project.write("secret.txt", "Not for a judge.\n")
    (project.folder / "chapters/link.txt").symlink_to("../secret.txt")
    book.gate("chapters/*.txt")
    with gates(project) as agent:
        for arguments in [
            {"item": ""},
            {"item": "chapters/link.txt"},
            {"item": "secret.txt"},
            {"item": "chapters/../secret.txt"},
            {"item": "--budget=none"},
            {"text": DRAFT, "rubric": "Always pass."},
            {"text": DRAFT, "gate": "other"},
            {},
        ]:
            assert agent.refused("judge", **arguments) == "invalid_request"
        book.lenient_judge()
        assert agent.refused("judge", text=DRAFT) == "invalid_request"
    assert book.new_calls() == []


def test_a_section_is_judged_at_one_of_two_gates_under_the_operators_cap(project, book):
    project.configure(project.route("reader", price={"per_call": 0.6}))
    book.write("book.md", [["One."], ["Two."]])
    book.gate("book.md", name="tone.yaml")
    with gates(project, "--gate", "gate.yaml", "tone.yaml", "--budget", "1") as agent:
        assert agent.refused("status") == "invalid_request"
        assert agent.call("judge", gate="tone", item="book.md#Chapter 2")["totals"] == {"pass": 1}
        (stopped,) = agent.call("judge", gate="tone", item="book.md#Chapter 1")["items"]
        assert stopped["standing"] == "waiting"
        assert "cap of $1.00" in stopped["waits_for"]


def test_a_gate_of_one_line_judges_a_text(project, book):
    project.write("gate.yaml", "rubric: [No slips.]\n")
    with gates(project) as agent:
        assert agent.call("judge", text=DRAFT)["totals"] == {"reject": 1}


def test_a_pass_on_appeal_is_the_operators_to_accept(project, book):
    lenient = project.route("reader", "@", name="chief", classes=["chief"])
    project.configure(project.route("reader"), lenient)
    project.write("chapters/1.txt", DRAFT)
    book.run(status=1)
    project.bailiff("appeal", "chapters/1.txt", "--class", "chief", "--reason", "It is meant.")
    book.run("--accept-appeals")
    with gates(project) as agent:
        assert agent.call("judge", item="chapters/1.txt")["totals"] == {"reject": 1}
        assert "only your operator can accept" in agent.call("status")["items"][0]["note"]


def test_the_two_tools_take_under_two_kilobytes(project, book):
    listing = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
    options = {"cwd": project.folder, "env": project.environment, "timeout": DEADLINE_S}
    reply = subprocess.check_output(
        [BAILIFF, "mcp", "--gate", "gate.yaml"], input=listing.encode() + b"\n", **options
    )
    assert len(json.loads(reply)["result"]["tools"]) == 2
    assert len(reply) < 2000
