"""A session's cap holds whatever fails, and every call is charged what it cost or could have."""

import pytest
from harness import CONTRACT, GATE, endings, handoff, statuses
from provider import MODEL, error, flowing, hangs_up, rate_limited, says
from server import job
from tampering import BUDGET, SPEND, setting

# A call can cost $0.30. One that reports the usual 20 output tokens costs $0.006.
# With less than $0.06 left, a cap has no room for even the lowest limit.
DEAR = {"price": {"input_per_million": 0, "output_per_million": 300}, "max_output_tokens": 1000}
QUARTER = {"price": {"per_call": 0.25}}
SESSION = "continuity"
NOTHING = {"usd": 0, "tokens": 0}


def budget(project, *cap, session=SESSION):
    return project.bailiff("budget", session, *cap, "--json").value


def causes(views):
    return [view["waiting"] and view["waiting"]["cause"] for view in views]


def test_three_of_eight_dear_calls_start_and_after_a_kill_they_stay_charged(project, provider):
    project.configure(provider.route("openai", provider.held(says()), concurrency=8, **DEAR))
    project.write_chapters(8)
    run = project.start("run", *GATE, "--budget", "0.95")
    provider.await_requests(3)
    assert budget(project)["reserved"]["usd"] == 0.9
    assert causes(project.listed()) == [None] * 3 + ["budget_reserved"] * 5

    run.kill()
    provider.let_go()
    views = project.gate(status=3)

    assert causes(views) == ["budget_reached"] * 8
    assert "has spent $0.90 of its cap of $0.95" in views[0]["waiting"]["reason"]
    assert "could cost up to $0.06" in views[0]["waiting"]["reason"]
    assert len(provider.requests()) == 3
    costs = [attempt["cost"] for view in views for attempt in view["attempts"]]
    assert [(cost["usd"], cost["is_worst_case"]) for cost in costs] == [(0.3, True)] * 3
    assert budget(project)["reserved"] == NOTHING
    assert "charged the most: $0.30" in flowing(project.bailiff("show", "chapters/001.txt").stdout)

    project.gate("--budget", "2")
    assert budget(project)["spent"]["usd"] == 0.948
    project.assert_sound()


def test_what_a_call_did_not_use_is_free_for_the_next(project, provider):
    project.configure(provider.route("anthropic", concurrency=8, **DEAR))
    project.write_chapters(8)

    done = project.bailiff("run", *GATE, "--budget", "1.00")

    assert "Cost: $0.048 and 960 tokens." in flowing(done.stdout)
    assert "Its cap is $1.00." in flowing(done.stdout)
    assert "It cost $0.006 and 120 tokens." in project.bailiff("show", "chapters/008.txt").stdout


def test_a_price_has_three_parts_and_a_summary_counts_only_its_own_run(project, provider):
    price = {"input_per_million": 3, "output_per_million": 15, "per_call": 0.01}
    project.configure(provider.route("openai", says(usage=(2000, 400)), price=price))
    project.write_chapters(1)
    assert "Cost: $0.022 and 2400 tokens." in project.bailiff("run", *GATE).stdout
    assert "Cost" not in project.bailiff("run", *GATE).stdout

    project.write_chapters(2)
    summary = flowing(project.bailiff("run", *GATE).stdout)

    assert "Cost: $0.022 and 2400 tokens. In all, 'continuity' has spent $0.044" in summary


def test_a_cap_holds_from_run_to_run_until_it_is_raised_or_lifted(project, provider):
    project.configure(provider.route("openai", **QUARTER))
    project.write_chapters(6)

    for arguments, calls in [(["--budget", "0.50"], 2), ([], 2), (["--budget", "1.20"], 4)]:
        done = project.bailiff("run", *GATE, *arguments, status=3)
        assert "Raise the cap with --budget" in flowing(done.stdout)
        assert len(provider.requests()) == calls

    assert [statuses(view) for view in project.gate("--budget", "none")] == [["valid"]] * 6
    assert budget(project)["cap"] == {"usd": None, "tokens": None}
    project.assert_sound()


def test_raising_the_cap_lets_a_waiting_run_go_on(project, provider):
    project.configure(provider.route("openai", **QUARTER))
    project.write_chapters(3)
    run = project.start("run", *GATE, "--budget", "0.25", "--wait")
    run.await_message("Raise the cap")

    budget(project, "0.75")

    assert "Cost: $0.75" in run.finish().stdout


def test_another_session_starts_a_fresh_count_and_asks_nothing_twice(project, provider):
    project.configure(provider.route("openai", **QUARTER))
    project.write_chapters(3)
    project.gate("--budget", "0.50", status=3)

    project.gate("--budget", "0.50", "--session", "tuesday")

    assert len(provider.requests()) == 3
    spent = [budget(project, session=name)["spent"]["usd"] for name in (SESSION, "tuesday")]
    assert spent == [0.5, 0.25]
    project.assert_sound()


def test_a_cap_in_tokens_needs_no_price(project, provider):
    reply = says(usage=(700, 1000))
    project.configure(provider.route("anthropic", reply, max_output_tokens=1000))
    project.write_chapters(5)

    views = project.gate("--budget", "6ktokens", status=3)

    assert causes(views) == [None] * 3 + ["budget_reached"] * 2
    assert "5100 tokens of its cap of 6000 tokens" in views[-1]["waiting"]["reason"]
    assert budget(project)["unpriced_calls"] == 3


def test_a_route_with_no_price_cannot_run_under_a_cap_in_money(project, provider):
    unpriced = provider.route("openai")
    project.configure(unpriced)
    assert "has no price" in project.ask("--budget", "5", status=3)["waiting"]["reason"]

    project.configure(unpriced, provider.route("anthropic", price={"per_call": 0}))

    assert endings(project.ask("--budget", "0")) == [("anthropic", "valid", None)]
    assert provider.requests("openai") == []


def test_a_question_that_the_cap_has_no_room_for_does_not_hold_up_a_smaller(project, provider):
    project.configure(provider.route("openai", max_output_tokens=100))
    project.write_chapters(2)
    project.write("chapters/001.txt", "word " * 4000)

    assert causes(project.gate("--budget", "10ktokens", status=3)) == ["budget_reached", None]


@pytest.mark.parametrize(
    ("reply", "usd"),
    [
        (says(None, "truncated", usage=(10, 500)), 0.15),
        (says("{}", usage=(10, 100)), 0.03),
        (says("{}", usage=None), 0.3),
        (hangs_up, 0.3),
        (error(500), 0.3),
        (error(400), 0),
        (rate_limited(), 0),
    ],
)
def test_a_call_without_an_answer_is_charged_what_it_may_have_cost(project, provider, reply, usd):
    project.configure(provider.route("openai", reply, **DEAR), project.route("judge"))

    assert project.ask()["attempts"][0]["cost"]["usd"] == usd
    assert budget(project)["spent"]["usd"] == usd


def test_thinking_that_only_the_total_counts_is_charged_as_output(project, provider):
    def thoughtful(request):
        status, headers, body = says()(request)
        body["usage"]["total_tokens"] = 600
        return status, headers, body

    project.configure(provider.route("openai", thoughtful, **DEAR))

    assert project.ask()["attempts"][0]["cost"]["usd"] == 0.15


def test_run_waits_for_a_paused_cheap_route_when_the_cap_bars_the_dear_one(project, provider):
    cheap = provider.route("openai", rate_limited(), says(), price={"per_call": 0.01})
    project.configure(cheap, provider.route("anthropic", **QUARTER))

    assert statuses(project.ask("--budget", "0.10")) == ["released", "valid"]


def test_a_cancelled_call_stays_charged_and_holds_nothing(project, server, provider):
    project.configure(provider.route("openai", provider.held(says()), **DEAR))
    api = server.start()
    api.put_budget(session_id="draft", usd=0.35)
    first = api.ask("first")
    provider.await_requests(1)
    second = api.ask("second")

    api.cancel(handoff_id=first)

    account = api.get_budget(session_id="draft")
    assert (account["spent"]["usd"], account["reserved"]) == (0.3, NOTHING)
    view = api.get_handoff(handoff_id=second, wait_ms=60_000, unless_unavailable="true")
    assert view["waiting"]["cause"] == "budget_reached"
    server.assert_sound()


def test_a_cap_binds_only_its_session_and_survives_a_crash(project, server, provider):
    project.configure(provider.route("openai", **QUARTER))
    api = server.start()
    api.put_budget(session_id="draft", usd=0.1)
    capped = api.ask("capped")

    server.crash_and_restart()

    api.await_state(api.ask("free", source_session_id="other"), "validated")
    assert api.view(capped)["waiting"]["cause"] == "budget_reached"
    api.put_budget(session_id="draft", usd=0.25)
    api.await_state(capped, "validated")


def test_another_caller_cannot_move_a_question_out_from_under_its_cap(project, server, provider):
    project.configure(provider.route("openai", **QUARTER))
    api = server.start()
    api.put_budget(session_id="draft", usd=0)
    handoff_id = api.ask()

    assert server.caller("other", "manage").ask(source_session_id="rich") == handoff_id

    assert api.view(handoff_id)["waiting"]["cause"] == "budget_reached"


# Dry runs.


def test_a_dry_run_says_the_most_that_it_can_cost_and_makes_no_store(project, provider):
    project.configure(provider.route("openai", **DEAR))
    project.write_chapters(4)

    told = project.bailiff("run", *GATE, "--dry-run", "--budget", "1").stdout
    (summary,) = project.gate("--dry-run")

    assert "4 questions: 4 new, 0 answered before." in told
    assert "at most $1.20" in told
    # Five attempts each, with a limit that has been raised eightfold.
    assert "at most $48.00" in told
    assert (summary["new"], summary["next_calls"]["usd"], summary["most"]["usd"]) == (4, 1.2, 48)
    assert not project.database.parent.exists()
    assert provider.requests() == []


def test_a_dry_run_counts_only_what_has_no_answer_and_changes_nothing(project, provider):
    project.configure(provider.route("openai", **QUARTER))
    project.write_chapters(3)
    project.gate("--budget", "0.50", status=3)
    project.write_chapters(5)
    before = project.bailiff("check", "--json").value

    (summary,) = project.gate("--dry-run", "--budget", "9")

    assert [summary[name] for name in ("answered", "open", "new")] == [2, 1, 2]
    assert summary["next_calls"]["usd"] == 0.75
    assert project.bailiff("check", "--json").value == before
    assert (budget(project)["cap"]["usd"], len(provider.requests())) == (0.5, 2)


def test_a_dry_run_never_calls_an_unknown_price_nothing(project, provider):
    project.configure(provider.route("openai"))
    project.write_chapters(1)

    told = project.bailiff("run", *GATE, "--dry-run").stdout

    assert "no price" in told
    assert "$" not in told
    assert project.gate("--dry-run")[0]["most"]["usd"] is None


def test_a_dry_run_judges_the_routes_by_the_budget_that_it_is_given(project, provider):
    project.configure(provider.route("openai"), provider.route("anthropic", **QUARTER))
    project.write_chapters(2)

    assert project.gate("--dry-run", "--budget", "5")[0]["next_calls"]["usd"] == 0.5


def test_the_most_that_a_dry_run_says_is_what_a_call_reserves(project, provider):
    price = {"input_per_million": 3, "output_per_million": 15}
    project.configure(provider.route("openai", says(usage=None), price=price))
    text = "q7#" * 2000
    most = project.ask("--dry-run", text=text)["next_calls"]

    cost = project.ask("--budget", str(most["usd"]), text=text)["attempts"][0]["cost"]

    assert most.items() <= cost.items()
    (request,) = provider.requests()
    assert request.json["model"] == MODEL
    assert request.json["max_tokens"] == 4096
    # Any byte of the text may be a token. The rest is plain English and JSON, which take far fewer.
    assert len(text) + (len(request.body) - len(text)) / 2 + 4096 <= most["tokens"]


# Mistakes, damage and authority.


@pytest.mark.parametrize("cap", [".50", "5k", "1,50", "ten", "1e3", "nan", ""])
def test_a_budget_that_could_be_misread_is_refused(project, cap):
    project.write_chapters(1)

    done = project.bailiff("run", *GATE, "--budget", cap, status=2)

    assert "Write dollars as 2.50" in flowing(done.stderr)
    assert not project.database.exists()


def test_budget_says_when_a_session_is_unknown_or_a_cap_is_replaced(project):
    project.ask()

    def told(*arguments):
        done = project.bailiff("budget", *arguments)
        return done.stderr + done.stdout

    assert "Nothing has been asked in session continuty" in told("continuty", "3")
    assert "Nothing has been asked" not in told(SESSION, "2")
    assert "replaces the cap of $2.00" in told(SESSION, "1mtokens")


def test_one_budget_is_not_spread_over_several_sessions(project):
    file = project.write("two.json", [handoff(name, source_session_id=name) for name in "ab"])

    assert "--session" in project.bailiff("run", file, "--budget", "1", status=2).stderr


@pytest.mark.parametrize(
    "statement",
    [
        setting(SPEND + 1, {"charged.micros": "0"}),
        setting(SPEND + 1, {"held.micros": "5"}),
        f"DELETE FROM records WHERE place = {SPEND + 1}",
        setting(BUDGET + 1, {"cap.micros": "10000000"}),
        f"DELETE FROM records WHERE place = {BUDGET + 1}",
        setting(1, {"attempts[0].cost.actual.micros": "1"}),
    ],
)
def test_check_finds_a_doctored_cap_or_spend(project, provider, statement):
    project.configure(provider.route("openai", **QUARTER))
    project.ask("--budget", "1")

    assert project.sql(statement) == 1

    assert project.bailiff("check", "--json", status=1).value["faults"]


def test_budgets_estimates_and_routes_need_their_scopes(server, api):
    calls = {
        "put_budget": {"session_id": "draft", "usd": 1},
        "estimate": job(),
        "get_budget": {"session_id": "draft"},
        "list_routes": {},
    }
    expected = {"manage": [200] * 4, "observe": [403, 403, 200, 200], "work": [403] * 4}

    for scope, wanted in expected.items():
        caller = server.caller(scope, scope)
        assert [caller.call(name, **members).status for name, members in calls.items()] == wanted

    stranger = server.caller("stranger", "manage", session_prefix="other/")
    for name in ("put_budget", "estimate", "get_budget"):
        assert stranger.refused(name, **calls[name]) == (403, "forbidden")
    assert stranger.call("list_routes", handoff_id=api.ask()).status in (403, 404)
    assert api.refused("put_budget", session_id="draft", usd=-1) == (422, "invalid_request")


def test_a_servers_own_short_hit_in_its_cache_does_not_shrink_reservations(project, provider):
    def with_a_hit(request):
        status, headers, body = says()(request)
        counts = {"input_tokens": 5000, "cache_read_input_tokens": 64, "output_tokens": 20}
        return status, headers, body | {"usage": counts}

    route = provider.route("anthropic", with_a_hit, max_output_tokens=200, concurrency=8)
    project.configure(route)
    project.write_chapters(12)
    bible = {"bible": {"file": project.write("bible.md", "word " * 4000)}}
    gate = {"rubric": ["No slips."], "return_contract": CONTRACT, "context": bible}

    project.bailiff(
        "run", project.write("book.json", gate), "chapters", "--budget", "30ktokens", status=3
    )

    assert 20_000 < budget(project, session="book")["spent"]["tokens"] <= 30_000
