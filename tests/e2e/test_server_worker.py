"""`bailiff worker` turns a script into a worker."""

import pytest
from harness import GATE, PASS, Reply, statuses, wait_until

BRIEF_MS = 1500


@pytest.fixture
def start_worker(project, server, api):
    token = api.create_token(name="worker", scopes=["work"])["token"]

    def start(route, *options):
        environment = project.environment | {"BAILIFF_TOKEN": token}
        arguments = ["--server", server.url, "--json", *options, "--", *route["command"]]
        return project.start("worker", *arguments, env=environment)

    return start


def await_end_of(call, project):
    wait_until(lambda: int(call.file.stem) not in project.processes(), "the command to be stopped")


def test_a_script_answers_until_there_is_no_more_work(project, api, start_worker):
    asked = [api.ask(f"chapter-{n}", text="SLIP" if n == 1 else "Fine.") for n in range(4)]
    options = ["--until-idle", "--concurrency", 2, "--session", "w-1", "--model", "small"]

    done = start_worker(project.route("judge"), *options).finish()

    assert [line["status"] for line in done.values] == [200] * 4
    results = [api.view(handoff_id)["result"] for handoff_id in asked]
    assert [result["verdict"] for result in results] == ["pass", "reject", "pass", "pass"]
    provenance = results[0]["provenance"]
    assert (provenance["worker_session_id"], provenance["model"]) == ("w-1", "small")
    assert "lease_token" not in project.calls()[0].packet


def test_a_local_worker_is_independent_of_the_command_line(project):
    project.configure()
    project.write_gate(job={"rubric": ["No slips."], "independent_gate": True})
    project.write_chapters(2, slips=[2])
    project.bailiff("submit", *GATE)

    project.bailiff("worker", "--until-idle", "--", *project.route("judge")["command"])

    assert [view["result"]["verdict"] for view in project.gate(status=1)] == ["pass", "reject"]


def test_a_script_that_crashes_or_babbles_is_tried_again(project, api, start_worker):
    handoff_id = api.ask()
    route = project.scripted(Reply(stderr=b"bad \xff\0 byte", status=1), "No idea.", PASS)

    start_worker(route)

    view = api.await_state(handoff_id, "validated")
    assert statuses(view) == ["failed", "invalid", "valid"]
    assert "byte" in view["attempts"][0]["detail"]


def test_heartbeats_outlast_a_short_lease(project, api, start_worker):
    handoff_id = api.ask()
    start_worker(project.route("held"), "--lease-ms", BRIEF_MS)
    project.await_calls(1)
    # A lease as long, claimed later and never renewed, shows when the first would have ended.
    witness = api.ask("witness", target_worker_class="other", policy={"max_attempts": 1})
    api.lease(worker_class="other", lease_ms=BRIEF_MS)
    api.await_state(witness, "failed")

    project.let_answer()

    assert statuses(api.await_state(handoff_id, "validated")) == ["valid"]


def test_a_worker_stops_its_command_when_the_lease_is_lost(project, api, start_worker):
    cancelled = api.ask("cancelled")
    start_worker(project.route("held"), "--lease-ms", BRIEF_MS)
    project.await_calls(1)

    api.cancel(handoff_id=cancelled)

    await_end_of(project.calls()[0], project)
    project.let_answer()
    api.await_state(api.ask("next"), "validated")
    assert statuses(api.view(cancelled)) == ["cancelled"]


def test_a_worker_keeps_its_answer_through_a_restart(project, server, api, start_worker):
    handoff_id = api.ask()
    start_worker(project.route("held"))
    project.await_calls(1)

    server.kill()
    project.let_answer()
    await_end_of(project.calls()[0], project)
    server.start()

    assert statuses(api.await_state(handoff_id, "validated")) == ["valid"]
    server.crash_and_restart()
    api.await_state(api.ask("next"), "validated")
    assert project.asked() == ["letter", "next"]


def test_a_worker_that_is_told_to_stop_gives_its_lease_back(project, api, start_worker):
    handoff_id = api.ask()
    worker = start_worker(project.route("held"))
    project.await_calls(1)

    worker.process.terminate()

    assert worker.finish().value["op"] == "release"
    assert statuses(api.view(handoff_id)) == ["released"]
    await_end_of(project.calls()[0], project)


def test_a_command_that_cannot_start_costs_the_job_nothing(api, start_worker):
    handoff_id = api.ask()

    done = start_worker({"command": ["./missing"]}).finish(2)

    assert "missing" in done.stderr
    assert statuses(api.view(handoff_id)) == ["released"]
