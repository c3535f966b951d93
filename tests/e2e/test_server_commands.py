"""Each command does the same on a data folder, beside a server, and with --server."""

import json

import pytest
from harness import GATE, handoff, wait_until
from server import PASSED, ids


@pytest.fixture(params=["alone", "beside a server", "with --server"])
def cli(request, project, server):
    """Runs a command with --json."""
    project.configure(project.route("judge"))
    where = []
    if request.param != "alone":
        server.start()
    if request.param == "with --server":
        project.environment["BAILIFF_TOKEN"] = server.admin.token
        # A data folder of its own, so that only HTTP can lead to the server's.
        where = ["--server", server.url, "--data", "unused"]

    def run(*arguments, status=0):
        return project.bailiff(*arguments, *where, "--json", status=status)

    yield run
    assert not (project.folder / "unused").exists()


def test_a_gate_is_run_shown_listed_and_checked(project, cli):
    chapters = project.write_chapters(2, slips=[2])

    views = cli("run", *GATE, status=1).values

    assert [(v["result"]["verdict"], v["consume"]) for v in views] == [
        ("pass", "consumed"),
        ("reject", "consumed"),
    ]
    assert [v["consume"] for v in cli("run", *GATE, status=1).values] == ["already_consumed"] * 2
    assert sorted(project.asked()) == chapters
    assert ids(cli("list").values) == ids(views)
    assert cli("show", chapters[1]).value["result"] == views[1]["result"]
    assert views[0]["fingerprint"] in cli("fingerprint", *GATE).stdout
    assert cli("check").value["receipts"] == 2
    cli("show", "unknown", status=2)


def test_a_handoff_is_submitted_cancelled_and_retried(project, cli):
    file = project.write("one.json", handoff(target_worker_class="nobody"))
    handoff_id = cli("submit", file).value["handoff_id"]

    assert cli("run", file, status=3).value["waiting"]["cause"] == "execution_unavailable"
    assert cli("cancel", handoff_id).value["state"] == "cancelled"
    view = cli("retry", "letter", "--class", "editor").value
    assert (view["state"], view["target_worker_class"]) == ("queued", "editor")


def test_a_result_is_consumed_held_and_acknowledged(project, cli):
    view = cli("run", project.write("one.json", handoff(source_session_id="draft"))).value
    assert ids(cli("session", "show", "draft", "--consumer", "m").value["unconsumed"]) == ids(
        [view]
    )
    assert cli("session", "put", "draft", "--expect", 0, "--state", "{n: 1}").value["version"] == 1
    cli("session", "put", "draft", "--expect", 0, "--state", "{n: 1}", status=2)
    step = "{session_id: draft, expected_version: 1, state: {n: 2}}"

    taken = cli("consume", "letter", "--consumer", "m", "--hold", "--checkpoint", step).value

    assert (taken["status"], taken["result"]) == ("consumed", view["result"])
    assert cli("session", "show", "draft").value["state"] == {"n": 2}
    assert cli("effects").value["receipt_id"] == taken["receipt_id"]
    assert "not in doubt" in cli("settle", taken["receipt_id"], "--applied", status=2).stderr
    assert cli("ack", taken["receipt_id"]).value["effect"] == "done"
    assert cli("effects").values == []


def test_an_event_is_posted_listed_and_consumed(project, cli):
    post = ("event", "post", "resume_request", "--key", "k", "--session", "draft", "--payload")
    event_id = cli(*post, json.dumps(PASSED)).value["event_id"]

    assert cli(*post, "@" + project.write("payload.json", PASSED)).value["event_id"] == event_id
    cli(*post, "{}", status=2)
    assert cli("event", "list", "--session", "draft").value["payload"] == PASSED
    assert cli("event", "list", "--type", "eval_request").values == []
    taken = [cli("event", "consume", event_id).value["status"] for _ in range(2)]
    assert taken == ["consumed", "already_consumed"]


def test_a_token_is_created_listed_and_revoked(cli):
    made = cli("token", "create", "w", "--scope", "work,observe", "--class", "reviewer").value

    assert cli("token", "revoke", "w").value["revoked_at"] is not None

    listing = cli("token", "list")
    (token,) = [each for each in listing.values if each["name"] == "w"]
    assert (token["scopes"], token["worker_classes"]) == (["work", "observe"], ["reviewer"])
    assert made["token"] not in listing.stdout


def test_events_can_be_followed(project, server, api):
    project.environment["BAILIFF_TOKEN"] = api.token
    follower = project.start("event", "list", "--follow", "--json", "--server", server.url)

    for key in "ab":
        event_id = api.post_event(type="eval_request", idempotency_key=key, payload={})["event_id"]
        wait_until(lambda wanted=event_id: wanted in follower.stdout.so_far(), "the event")

    assert len(follower.kill().values) == 2


@pytest.mark.usefixtures("api")
def test_a_missing_or_wrong_token_is_explained(project, server):
    assert "BAILIFF_TOKEN" in project.bailiff("list", "--server", server.url, status=2).stderr

    project.environment["BAILIFF_TOKEN"] = "blf_wrong"

    message = project.bailiff("list", "--server", server.url, status=2).stderr
    assert "token" in message
    assert "blf_wrong" not in message
