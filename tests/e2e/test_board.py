"""The board follows the store, and `bailiff view` serves it for a data folder."""

import json
import shutil
import signal
import stat
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import unquote

import pytest
from harness import CHECKOUT, wait_until
from server import REJECTED, answer


def names(board):
    return [item["resource_id"] for item in board["items"]]


@pytest.fixture
def board(book, server):
    """Twelve chapters, of which the tenth is rejected."""
    book.project.configure(book.project.route("reader"))
    for number in range(1, 13):
        book.project.write(
            f"chapters/{number}.txt", f"Chapter {number}.{' SLIP' * (number == 10)}\n"
        )
    api = server.start()
    book.run(status=1)
    return lambda **members: api.get_board(task_or_gate="gate", **members)


def test_the_board_follows_a_mend_a_change_back_and_a_deletion(book, board):
    first = board(limit=2)
    assert (first["cells"], names(first)) == ("ppppppppprpp", ["chapters/10.txt", "chapters/1.txt"])
    assert (first["matches"], first["next_offset"], first["items"][0]["place"]) == (12, 2, 9)
    assert first["items"][0]["findings"][0]["line"] == 1

    book.project.write("chapters/10.txt", "Chapter 10.\n")
    book.run()
    mended = board(flipped="true")
    assert (mended["cells"], names(mended), mended["flips"]) == (
        "pppppppppPpp",
        ["chapters/10.txt"],
        1,
    )

    book.project.write("chapters/10.txt", "Chapter 10. SLIP\n")
    (book.project.folder / "chapters/1.txt").unlink()
    book.rename("chapters/12.txt", "chapters/0.txt")
    book.run(status=1)
    last = board(order="book", offset=10)
    assert (last["cells"], names(last), last["next_offset"]) == (
        "pppppppppRp",
        ["chapters/11.txt"],
        None,
    )
    assert (last["names"][0], last["totals"]["pass"], last["totals"]["reject"]) == (
        "chapters/0.txt",
        10,
        1,
    )


def test_an_item_is_found_by_any_part_of_its_name(server, board):
    for typed in ["./chapters/11.txt", "S/11", "11."]:
        assert names(board(name_part=typed)) == ["chapters/11.txt"]
        (listed,) = server.admin.list_handoffs(name_part=typed)["handoffs"]
        assert listed["resource_id"] == "chapters/11.txt"
    assert names(board(name_part="/1", standing="reject")) == ["chapters/10.txt"]


def test_the_sections_of_a_file_are_in_its_order(book, server):
    book.project.configure(book.project.route("reader"))
    book.gate("book.md")
    api = server.start()
    book.project.write("book.md", "## Winter\nOne.\n## Autumn\nThree.\n")
    book.run()
    book.project.write("book.md", "## Winter\nOne.\n## Spring\nTwo.\n## Autumn\nThree.\n")
    book.run()
    in_order = [f"book.md#{name}" for name in ("Winter", "Spring", "Autumn")]
    assert api.get_board(task_or_gate="gate")["names"] == in_order


def test_a_board_has_only_what_its_token_reaches(server, api):
    for name in ["novel/1", "poems/1"]:
        api.ask(name, item={}, task_or_gate=name[:5], job={"rubric": ["No slips."], "input": name})
    poet = server.caller("poet", "observe", resource_prefix="poems/")
    assert [gate["task_or_gate"] for gate in api.list_gates()["gates"]] == ["novel", "poems"]
    assert [gate["task_or_gate"] for gate in poet.list_gates()["gates"]] == ["poems"]
    assert poet.refused("get_board", task_or_gate="novel") == (404, "not_found")


def test_a_reject_at_another_gate_changes_a_cell(api):
    api.decided(item={})
    assert api.get_board(task_or_gate="continuity")["cells"] == "p"
    api.ask(task_or_gate="renamed")
    api.complete(**answer(api.lease(), REJECTED))
    assert api.get_board(task_or_gate="continuity")["cells"] == "g"


def test_the_board_counts_agreement_as_measure_does(project, server):
    for file in (CHECKOUT / "examples/judges").glob("*.*"):
        project.write(file.name, file.read_bytes())
    api = server.start()
    judges = ["cheap", "careful"]
    measured = project.bailiff(
        "measure", "gate.yaml", "--judges", ",".join(judges), "--json"
    ).values
    gate = (project.folder / "gate.yaml").read_text()
    ladder = [
        {"seats": ["cheap"], "decides": ["reject"]},
        {"seats": ["careful"], "decides": ["pass"]},
        {"seats": ["editor"]},
    ]
    project.write("gate.yaml", gate + f"panel: {json.dumps({'rungs': ladder})}\n")
    project.bailiff("run", "gate.yaml", status=3)

    (totals,) = api.list_gates()["gates"]
    board = api.get_board(task_or_gate=totals["task_or_gate"], limit=1)
    assert sum(board["labels"].values()) == measured[0]["labelled"]
    shown = {judge["judge"]: judge for judge in board["judges"]}
    for line, route in zip(measured, ["word-list", "phrase-rules"], strict=True):
        for kind in ["passes", "rejects"]:
            assert shown[route][kind].items() <= line[kind].items()
    assert totals["totals"]["waiting"] > 0
    assert board["rungs"] == [
        {"rung": 1, "seats": ["cheap"], "pass": 0, "reject": totals["totals"]["reject"]},
        {"rung": 2, "seats": ["careful"], "pass": totals["totals"]["pass"], "reject": 0},
        {"rung": 3, "seats": ["editor"], "pass": 0, "reject": 0},
    ]


def get(url, token):
    request = urllib.request.Request(url, headers={"Authorization": f"Bearer {token}"})
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as reply:
        return json.load(reply)


def test_view_opens_the_board_and_lets_run_and_serve_come_and_go(project, server):
    project.configure(project.route("judge"))
    project.write_chapters(3, slips=[2])
    project.gate(status=1)
    given = project.desk / "given"
    browser = project.desk / "browser"
    browser.write_text(f'#!/bin/sh\necho "$@" > {given}.new; mv {given}.new {given}\n')
    browser.chmod(0o700)
    view = project.start("view", "--json", env=project.environment | {"BROWSER": str(browser)})
    wait_until(given.exists, "the browser")
    address = json.loads(view.stdout.so_far())["url"]
    url, token = address.split("/#token=")
    way = Path(unquote(given.read_text().strip().removeprefix("file://")))
    assert token not in given.read_text()
    assert address in way.read_text()
    assert stat.S_IMODE(way.stat().st_mode) == 0o600

    def cells():
        return get(f"{url}/v1/board?task_or_gate=continuity", token)["cells"]

    assert cells() == "prp"
    project.write_chapters(3)
    project.gate()
    assert cells() == "pPp"
    server.start()
    assert cells() == "pPp"
    server.stop()
    assert cells() == "pPp"
    shutil.rmtree(project.folder / ".bailiff")
    project.gate()
    assert cells() == "ppp"
    project.configure(project.route("judge", name="another"))
    assert [route["name"] for route in get(f"{url}/v1/routes", token)["routes"]] == ["another"]
    for path, secret, status in [("/v1/gates", "blf_other", 401), ("/v1/tokens", token, 403)]:
        with pytest.raises(urllib.error.HTTPError, match=str(status)):
            get(url + path, secret)

    view.process.send_signal(signal.SIGINT)
    view.finish()
    assert not way.exists()


def test_view_needs_a_store(project):
    assert "`bailiff run` makes one" in project.bailiff("view", status=2).stderr
