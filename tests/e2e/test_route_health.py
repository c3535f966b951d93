"""Trouble with a route pauses the route, and costs its jobs nothing."""

import os
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from harness import GATE, endings, handoff, statuses, wait_until
from provider import API_KINDS, error, flowing, out_of_quota, rate_limited, says
from server import job

ONE_TRY = {"max_attempts": 1}


@pytest.fixture(params=API_KINDS)
def kind(request):
    return request.param


def submit_many(api, count):
    jobs = [{"op": "submit", "body": job(f"letter-{n}", policy=ONE_TRY)} for n in range(count)]
    return [result["body"]["handoff_id"] for result in api.batch(operations=jobs)["results"]]


def views_of(api, handoff_ids):
    reads = [{"op": "get_handoff", "body": {"handoff_id": each}} for each in handoff_ids]
    return [result["body"] for result in api.batch(operations=reads)["results"]]


def await_health(api, health):
    """The first route, once it is in this health and has no call running."""

    def reached():
        route = api.list_routes()["routes"][0]
        return (route["health"], route["running"]) == (health, 0) and route

    return wait_until(reached, f"the route to be {health}")


def test_200_jobs_that_meet_a_429_wait_for_the_route_and_lose_no_attempt(
    project, server, provider, kind
):
    project.configure(provider.route(kind, rate_limited(retry_after=38)))
    api = server.start()
    api.validates = False
    handoff_ids = submit_many(api, 200)

    route = await_health(api, "paused")

    views = views_of(api, handoff_ids)
    attempts = [attempt for view in views for attempt in view["attempts"]]
    assert 1 <= len(provider.requests()) == len(attempts) <= route["concurrency"]
    assert {(a["status"], a["code"]) for a in attempts} == {("released", "rate_limited")}
    began = datetime.fromisoformat(min(attempt["claimed_at"] for attempt in attempts))
    assert datetime.fromisoformat(route["paused_until"]) >= began + timedelta(seconds=37.9)
    for view in views:
        assert (view["state"], view["waiting"]["cause"]) == ("queued", "route_paused")
        assert f"paused until {route['paused_until'][:10]}T" in view["waiting"]["reason"]
        assert "rate limit" in view["waiting"]["reason"]


def test_one_call_probes_a_paused_route_and_its_answer_opens_it(project, server, provider, kind):
    limited = rate_limited(retry_after_ms=1200)
    project.configure(provider.route(kind, limited, provider.held(says()), concurrency=8))
    api = server.start()
    first = api.ask("first", policy=ONE_TRY)
    refused, probe = provider.await_requests(2)

    others = submit_many(api, 12)

    assert probe.at - refused.at >= 1.19
    for view in views_of(api, others):
        assert view["attempts"] == []
        assert "until one call has probed it" in view["waiting"]["reason"]
    provider.let_go()
    assert statuses(api.await_state(first, "validated")) == ["released", "valid"]
    for handoff_id in others:
        assert statuses(api.await_state(handoff_id, "validated")) == ["valid"]
    assert len(provider.requests()) == 14
    assert await_health(api, "open")["last_call"]["status"] == "valid"


def test_a_probe_that_is_cancelled_makes_way_for_another(project, server, provider):
    project.configure(provider.route("openai", rate_limited(), provider.held(says()), says()))
    api = server.start()
    first = api.ask("first")
    provider.await_requests(2)
    second = api.ask("second")

    api.cancel(handoff_id=first)

    api.await_state(second, "validated")
    await_health(api, "open")


def test_run_waits_out_a_rate_limit(project, provider):
    project.configure(provider.route("openai", rate_limited(retry_after=1), says()))

    assert statuses(project.ask(policy=ONE_TRY)) == ["released", "valid"]


def test_a_paused_route_is_skipped_for_the_next(project, provider):
    limited = provider.route("openai", rate_limited(retry_after=600), concurrency=1)
    project.configure(limited, provider.route("anthropic"))
    project.write_gate(policy=ONE_TRY)
    project.write_chapters(6)

    views = project.gate()

    assert {view["result"]["provenance"]["route"] for view in views} == {"anthropic"}
    assert len(provider.requests("openai")) == 1


def test_a_busy_route_is_waited_for(project, server, provider):
    cheap = provider.route("openai", provider.held(says()), concurrency=2)
    project.configure(cheap, provider.route("anthropic"))
    api = server.start()
    handoff_ids = submit_many(api, 5)
    provider.await_requests(2)

    waits = [view["waiting"]["cause"] for view in views_of(api, handoff_ids) if view["waiting"]]

    assert waits == ["route_busy"] * 3
    provider.let_go()
    for handoff_id in handoff_ids:
        api.await_state(handoff_id, "validated")
    assert provider.requests("anthropic") == []


@pytest.mark.parametrize(
    ("reply", "code", "remedy"),
    [
        (out_of_quota, "quota_spent", "Add credit"),
        (error(400, "Your credit balance is too low."), "quota_spent", "Add credit"),
        (error(401), "bad_key", "Check the secret in MODEL_KEY"),
        (error(404, "No such model."), "not_found", "and its model"),
    ],
)
def test_run_does_not_hang_on_a_route_that_only_a_person_can_mend(
    project, provider, kind, reply, code, remedy
):
    project.configure(provider.route(kind, reply, concurrency=1))
    project.write_gate(policy=ONE_TRY)
    project.write_chapters(5)

    done = project.bailiff("run", *GATE, status=3)

    assert flowing(done.stdout).count(remedy) == 1
    assert len(provider.requests()) == 1
    provider.script(kind, says())
    tried = [ending for view in project.gate() for ending in endings(view)]
    assert sorted(tried) == [(kind, "released", code)] + [(kind, "valid", None)] * 5


def test_run_gives_up_on_a_server_that_is_not_there(project, provider):
    project.configure(provider.route("openai", base_url=provider.dead_url))

    view = project.ask(policy=ONE_TRY, status=3)

    assert (view["state"], view["waiting"]["cause"]) == ("queued", "execution_unavailable")
    assert set(endings(view)) == {("openai", "released", "unreachable")}
    assert "its server is running" in view["waiting"]["reason"]


def test_with_wait_run_says_what_needs_mending_and_stays(project, provider):
    project.configure(provider.route("openai", error(401)))
    run = project.start("run", project.write("h.json", handoff()), "--wait")

    run.await_message("Waiting: Judge 'openai' is paused.")

    run.interrupt()


@pytest.mark.parametrize(
    ("value", "remedy"),
    [(None, "is not set"), ("", "is not set"), ("sk-one\nsk-two", "holds a space, a line break")],
)
def test_a_route_without_a_usable_key_is_never_called(project, provider, value, remedy):
    if value is not None:
        project.environment["OTHER_KEY"] = value
    keyless = provider.route("openai", api_key_env="OTHER_KEY")
    project.configure(keyless)

    view = project.ask(status=3)

    assert (view["attempts"], provider.requests()) == ([], [])
    assert f"The variable OTHER_KEY {remedy}" in view["waiting"]["reason"]
    project.configure(keyless, provider.route("anthropic"))
    assert endings(project.ask()) == [("anthropic", "valid", None)]


def test_a_429_that_is_about_one_question_does_not_pause_the_route(project, provider):
    too_large = error(429, "Request too large for this model.", "rate_limit_exceeded")
    project.configure(provider.route("openai", too_large, says(), concurrency=1))
    project.write_chapters(2)

    assert [statuses(view) for view in project.gate(status=3)] == [["failed"], ["valid"]]


def test_requests_per_minute_holds_the_rest_back_and_says_until_when(project, server, provider):
    project.configure(provider.route("openai", requests_per_minute=3), provider.route("anthropic"))
    api = server.start()
    handoff_ids = submit_many(api, 5)

    for handoff_id in handoff_ids[:3]:
        api.await_state(handoff_id, "validated")

    for view in views_of(api, handoff_ids[3:]):
        assert (view["attempts"], view["waiting"]["cause"]) == ([], "rate_limit")
        assert "requests_per_minute until 20" in view["waiting"]["reason"]
    assert len(provider.requests()) == 3


def test_500_calls_in_flight_need_no_thread_each_and_little_memory(project, server, provider):
    project.configure(provider.route("openai", provider.held(says()), concurrency=500))
    api = server.start()
    api.validates = False
    handoff_ids = submit_many(api, 500)

    provider.await_requests(500)

    lines = Path(f"/proc/{server.command.process.pid}/status").read_text().splitlines()
    status = dict(line.split(":", 1) for line in lines)
    assert int(status["Threads"]) < 50 + os.cpu_count()
    peak_kib, mapped_kib = (int(status[name].split()[0]) for name in ("VmHWM", "VmSize"))
    # A sanitizer maps terabytes, and multiplies what is used.
    assert peak_kib < 195_000 or mapped_kib > 1 << 30
    provider.let_go()
    for handoff_id in handoff_ids:
        api.await_state(handoff_id, "validated")
