"""Several commands on one data folder."""

import pytest
from harness import GATE, Command, endings, handoff, statuses, wait_until
from server import answer


@pytest.fixture
def holder(project):
    """A run that holds the data folder, with an attempt on the one chapter."""
    project.write_chapters(1)
    project.configure(project.route("held"))
    run = project.start("run", *GATE, "--json")
    project.await_calls(1)
    return run


def test_every_command_works_while_a_run_holds_the_folder(project, holder):
    file = project.write("h.json", handoff(handoff_id="extra"))

    assert statuses(project.show("chapters/001.txt")) == ["active"]
    assert project.bailiff("submit", file, "--json").value["state"] == "queued"
    assert project.bailiff("cancel", "extra", "--json").value["state"] == "cancelled"
    assert project.bailiff("retry", "extra", "--json").value["state"] == "queued"
    assert [view["state"] for view in project.listed()] == ["leased", "queued"]
    project.assert_sound(handoffs=2, results=0)

    project.let_answer()
    assert statuses(holder.finish().value) == ["valid"]
    assert project.asked() == ["chapters/001.txt"], "nobody waits on the other"


def test_two_runs_at_once_ask_each_question_once_and_consume_it_once(project):
    chapters = project.write_chapters(12, slips=[5])
    project.configure(project.route("held"))
    first = project.start("run", *GATE, "--json")
    project.await_calls(1)
    project.write_gate(source_session_id="second")
    second = project.start("run", *GATE, "--json")
    wait_until(lambda: len(project.listed("--session", "second")) == 12, "the second run")

    project.let_answer()

    for one, other in zip(first.finish(1).values, second.finish(1).values, strict=True):
        assert one["result"] == other["result"]
        assert {one["consume"], other["consume"]} == {"consumed", "already_consumed"}
    assert sorted(project.asked()) == chapters
    project.assert_sound(handoffs=12, results=12, receipts=12)


@pytest.mark.parametrize("leave", [Command.interrupt, Command.kill])
def test_a_waiting_run_takes_over_from_a_holder_that_is_stopped(project, holder, leave):
    guest = project.start("run", project.write("h.json", handoff()), "--json")
    project.await_calls(2)

    leave(holder)
    project.await_calls(3)
    project.let_answer()

    assert statuses(guest.finish().value) == ["released", "valid"]
    assert project.show("chapters/001.txt")["state"] == "queued"
    project.assert_sound(results=1, receipts=1)


def test_a_waiting_run_takes_over_from_a_holder_that_has_finished(project, holder):
    guest = project.start("run", project.write("h.json", handoff()), "--json")
    project.await_calls(2)

    project.let_answer("chapters/001.txt")
    holder.finish()
    project.let_answer()

    view = guest.finish().value
    assert (view["result"]["verdict"], view["consume"]) == ("pass", "consumed")
    assert set(statuses(view)) <= {"released", "valid"}
    project.assert_sound(results=2, receipts=2)


def test_a_guest_that_dies_does_not_disturb_the_holder(project, holder):
    guest = project.start("run", project.write("h.json", handoff()))
    project.await_calls(2)

    guest.kill()
    project.let_answer()

    assert statuses(holder.finish().value) == ["valid"]
    project.assert_sound(handoffs=2)


def test_looking_at_unfinished_work_starts_no_reviewer(project, holder):
    holder.kill()

    for command in (["list"], ["show", "chapters/001.txt"], ["check"], ["submit", *GATE]):
        project.bailiff(*command)

    (view,) = project.listed()
    assert (view["state"], statuses(view)) == ("queued", ["released"])
    assert "bailiff run" in view["waiting"]["reason"]
    assert len(project.calls()) == 1


def test_a_run_sends_nothing_over_a_route_that_only_the_holders_config_has(project, holder):
    config = project.configure(project.route("judge"), name="other.yaml")
    project.let_answer("letter")
    file = project.write("h.json", handoff())

    refused = project.bailiff("run", file, "--config", config, status=2)

    assert f"held by process {holder.process.pid}" in refused.stderr
    assert "letter" not in [view["resource_id"] for view in project.listed()]

    project.configure(project.route("judge"), project.route("held"), name=config)
    done = project.bailiff("run", file, "--config", config, "--json")
    assert "differ" in done.stderr
    assert endings(done.value) == [("held", "valid", None)]
    assert project.bailiff("run", "h.json").stderr == "", "with the same routes it says nothing"


def test_a_data_path_too_long_for_a_socket_address_can_still_be_shared(project):
    data = project.root.joinpath(*["a rather long folder name " * 4] * 2, "数据")
    project.write_chapters(1)
    project.configure(project.route("held"))
    run = project.start("run", *GATE, "--data", data)
    project.await_calls(1)

    assert [view["state"] for view in project.listed("--data", data)] == ["leased"]

    project.let_answer()
    run.finish()
    assert not project.database.exists()


def test_a_data_path_works_up_to_its_limit_and_is_then_refused_with_nothing_made(project):
    project.write_chapters(1)
    parent = project.root.resolve().joinpath("a" * 150, "b" * 150)
    longest = "c" * (490 - len(bytes(parent)) - 1)

    refused = project.bailiff("run", *GATE, "--data", parent / f"{longest}c", status=2)

    assert "491 bytes, and the limit is 490" in refused.stderr
    assert not parent.exists()
    project.bailiff("run", *GATE, "--data", parent / longest)


def test_a_command_hands_the_folder_to_a_server_and_goes_on_through_it(project, server):
    project.write_chapters(1)
    run = project.start("run", *GATE, "--wait", "--json")
    run.await_message("Waiting")

    api = server.start()
    api.complete(**answer(api.lease()))

    assert run.finish().value["consume"] == "consumed"


def test_a_call_in_flight_is_not_paid_for_twice_when_a_server_starts(project, server):
    project.configure(project.route("held"))
    project.write_chapters(1)
    run = project.start("run", *GATE, "--json")
    project.await_calls(1)

    serve = project.start("serve", "--listen", f"127.0.0.1:{server.port}")
    serve.await_message("to hand the data folder over")
    project.let_answer()

    assert statuses(run.finish().value) == ["valid"]
    wait_until(lambda: "Listening" in serve.stdout.so_far(), "the server")
    assert len(project.calls()) == 1
