"""An error, as its provider words it, is laid on whichever is at fault: the route or the item."""

import json
import time
from datetime import UTC, datetime, timedelta

import pytest
from harness import GATE, PASS, REJECT, endings, statuses, wait_until
from provider import amended, error, flowing, hangs_up, raw, says

ONE_TRY = {"max_attempts": 1}


def openai(status, message, code=None, kind="invalid_request_error", param=None, **headers):
    """Groq, Ollama and vLLM have this shape too."""
    body = {"error": {"message": message, "type": kind, "param": param, "code": code}}
    return raw(status, body, **headers)


def anthropic(status, kind, message, code=None):
    details = {"details": {"error_code": code}} if code else {}
    cause = {"type": kind, "message": message} | details
    return raw(status, {"type": "error", "error": cause, "request_id": "req_011"})


def gemini(status, name, message, *details):
    cause = {"code": status, "message": message, "status": name, "details": details}
    return raw(status, [{"error": cause}])


def gemini_quota(period):
    quota = {"quotaId": f"GenerateRequestsPer{period}PerProjectPerModel-FreeTier"}
    return gemini(
        429,
        "RESOURCE_EXHAUSTED",
        "You exceeded your current quota, please check your plan and billing details.",
        {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [quota]},
        {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "3600s"},
    )


def coded(status, code, message, **headers):
    """As Azure and OpenRouter have it."""
    return raw(status, {"error": {"code": code, "message": message}}, **headers)


def passed_on(status, upstream, code=None):
    """OpenRouter's wrapping of another provider's error."""
    metadata = {"raw": upstream, "provider_name": "Upstream"}
    cause = {"message": "Provider returned error", "code": code or status, "metadata": metadata}
    return raw(status, {"error": cause})


def mistral(status, message, kind, code=None):
    body = {"object": "error", "message": message, "type": kind, "param": None, "code": code}
    return raw(status, body)


def llama_cpp(status, message, kind):
    return raw(status, {"error": {"code": status, "message": message, "type": kind}})


def in_a_choice(code, message, content=""):
    choice = {"message": {"role": "assistant", "content": content}, "finish_reason": "error"}
    return raw(200, {"choices": [choice | {"error": {"code": code, "message": message}}]})


def moderated(text):
    metadata = {"reasons": ["violence"], "flagged_input": text, "provider_name": "OpenAI"}
    message = 'maker/model requires moderation on OpenAI. Your input was flagged for "violence".'
    return raw(403, {"error": {"code": 403, "message": message, "metadata": metadata}})


def first_attempt(project, provider, name, reply, **settings):
    """How the reply ends an attempt, after which another route answers."""
    kind = "anthropic" if name.startswith("anthropic") else "openai"
    priced = provider.route(kind, reply, price={"per_call": 1}, **settings)
    project.configure(priced, provider.route("openai", name="spare"))
    first, second = project.ask(status=None)["attempts"]
    assert (second["provenance"]["route"], second["status"]) == ("spare", "valid")
    return first


def verdicts(views):
    return [view["result"] and view["result"]["verdict"] for view in views]


OVERLOADED = {"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}
OF_THE_ROUTE = {
    "not_ready": {
        "anthropic": raw(529, OVERLOADED),
        "gemini": gemini(503, "UNAVAILABLE", "The model is overloaded. Please try again later."),
        "llama.cpp": llama_cpp(503, "Loading model", "unavailable_error"),
        "ollama": raw(503, {"error": "server busy, please try again."}),
        "nginx": raw(503, "<html><h1>503 Service Temporarily Unavailable</h1></html>"),
        "openrouter, wrapped": passed_on(502, json.dumps(OVERLOADED)),
        "openrouter, under 200": coded(200, 503, "No instances available"),
    },
    "rate_limited": {
        "gemini": gemini_quota("Minute"),
        "azure": coded(429, "429", "Requests have exceeded token rate limit.", retry_after=60),
        "mistral": mistral(
            429, "Service tier capacity exceeded.", "service_tier_capacity_exceeded"
        ),
        "openrouter, 402": coded(402, 402, "Too much credit is held in flight.", retry_after=5),
        "openrouter, in a choice": in_a_choice(429, "Temporarily rate-limited upstream."),
    },
    "quota_spent": {
        "openai": openai(429, "You exceeded your current quota.", "insufficient_quota"),
        "gemini": gemini_quota("Day"),
        "openrouter": coded(402, 402, "Insufficient credits. Add more in your settings."),
        "groq": openai(400, "Organization has blocked API access.", "blocked_api_access"),
    },
    "bad_key": {
        "gemini": gemini(
            400,
            "INVALID_ARGUMENT",
            "API key not valid. Please pass a valid API key.",
            {"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"},
        ),
        "azure": coded(401, "401", "Access denied due to invalid subscription key."),
        "mistral": raw(401, {"message": "Unauthorized", "request_id": "5f1c"}),
        "bedrock": raw(403, {"Message": "Invalid API Key format: Must start with a prefix"}),
    },
    "account_held": {
        "anthropic, no workspace": anthropic(
            400, "invalid_request_error", "The anthropic-workspace-id header is required."
        ),
        "anthropic": anthropic(400, "invalid_request_error", "On hold.", "organization_on_hold"),
        "gemini": gemini(400, "FAILED_PRECONDITION", "User location is not supported."),
        "openai": openai(403, "Country not supported", "unsupported_country_region_territory"),
        "groq": openai(400, "Organization has been restricted.", "organization_restricted"),
    },
    "not_found": {
        "openai": openai(403, "Project does not have access to model `m`", "model_not_found"),
        "azure": coded(404, "DeploymentNotFound", "The API deployment does not exist."),
        "azure, no chat model": coded(
            400,
            "OperationNotSupported",
            "The chatCompletion operation does not work with the specified model, m.",
        ),
        "openrouter": coded(400, 400, "maker/model is not a valid model ID"),
        "mistral": mistral(400, "Invalid model: m", "invalid_model", "1500"),
        "ollama": openai(404, 'model "m" not found, try pulling it first', kind="api_error"),
        "groq": openai(400, "The model `m` has been decommissioned.", "model_decommissioned"),
    },
}


@pytest.mark.parametrize(
    ("code", "name"), [(code, name) for code, replies in OF_THE_ROUTE.items() for name in replies]
)
def test_trouble_with_the_route_costs_no_attempt_and_no_money(project, provider, code, name):
    attempt = first_attempt(project, provider, name, OF_THE_ROUTE[code][name])

    assert (attempt["status"], attempt["code"], attempt["cost"]["usd"]) == ("released", code, 0)


def test_a_lack_of_capacity_under_a_status_of_groqs_own_costs_no_attempt(project, provider):
    full = openai(498, "Flex tier capacity exceeded. Try again later.", "capacity_exceeded")

    assert first_attempt(project, provider, "groq", full)["status"] == "released"


EXTRA = {
    "type": "extra_forbidden",
    "loc": ["body", "seed"],
    "msg": "Extra inputs are not permitted",
}
OF_A_SETTING = {
    "openai": (
        {"options": {"temperature": 0}},
        openai(400, "Only the default (1) value is supported.", param="temperature"),
    ),
    "anthropic": (
        {"options": {"top_k": 5}},
        anthropic(400, "invalid_request_error", "top_k: Extra inputs are not permitted"),
    ),
    "gemini": (
        {"options": {"seed": 7}},
        gemini(400, "INVALID_ARGUMENT", 'Invalid JSON payload received. Unknown name "seed".'),
    ),
    "mistral": ({"options": {"seed": 7}}, mistral(422, {"detail": [EXTRA]}, "invalid_request")),
    "anthropic, thinking": (
        {"options": {"thinking": {"type": "enabled", "budget_tokens": 8000}}},
        anthropic(
            400,
            "invalid_request_error",
            "`max_tokens` must be greater than `thinking.budget_tokens`.",
        ),
    ),
    "anthropic, limit": (
        {"max_output_tokens": 100_000},
        anthropic(
            400,
            "invalid_request_error",
            "max_tokens: 100000 > 64000, which is the maximum allowed number of output tokens",
        ),
    ),
    "openai, limit": (
        {"max_output_tokens": 32_000},
        openai(
            400,
            "max_tokens is too large: 32000. This model supports at most 16384 completion tokens, "
            "whereas you provided 32000.",
            "invalid_value",
            param="max_tokens",
        ),
    ),
}


@pytest.mark.parametrize("name", OF_A_SETTING)
def test_a_setting_that_the_server_refuses_costs_no_attempt(project, provider, name):
    settings, reply = OF_A_SETTING[name]

    attempt = first_attempt(project, provider, name, reply, **settings)

    assert (attempt["status"], attempt["code"]) == ("released", "bad_setting")


TOO_LONG = "This model's maximum context length is 8192 tokens."
OF_THE_ITEM = {
    "openai": (openai(400, TOO_LONG, "context_length_exceeded", param="messages"), "8192"),
    "anthropic": (
        anthropic(400, "invalid_request_error", "prompt is too long: 215000 tokens > 200000"),
        "215000",
    ),
    "vllm": (
        openai(400, f"'max_tokens' or 'max_completion_tokens' is too large: 4096. {TOO_LONG}", 400),
        "8192",
    ),
    "llama.cpp": (
        llama_cpp(
            400, "the request exceeds the available context size", "exceed_context_size_error"
        ),
        "context size",
    ),
    "groq": (
        openai(413, "Request too large on tokens per minute (TPM).", "rate_limit_exceeded"),
        "too large",
    ),
    "azure": (coded(400, "content_filter", "The response was filtered."), "A filter blocked"),
    "openrouter, moderated": (moderated("Mira opened"), "A filter blocked"),
    "openrouter, wrapped": (passed_on(400, json.dumps({"error": {"message": TOO_LONG}})), "8192"),
    "openrouter, in a choice": (in_a_choice(400, TOO_LONG), "8192"),
}


@pytest.mark.parametrize("name", OF_THE_ITEM)
def test_trouble_with_an_item_is_that_items_in_the_providers_words(project, provider, name):
    reply, words = OF_THE_ITEM[name]

    attempt = first_attempt(project, provider, name, reply, options={"temperature": 0})

    assert (attempt["status"], attempt["code"]) == ("failed", "request_rejected")
    assert words in attempt["detail"]
    assert attempt["cost"]["usd"] == 0


@pytest.mark.parametrize("reason", ["content_filter", "content_filter: PROHIBITED_CONTENT"])
def test_a_filtered_reply_is_refused_and_charged_as_reported(project, provider, reason):
    filtered = amended(says(usage=(70, 0)), choices=[{"index": 0, "finish_reason": reason}])

    attempt = first_attempt(project, provider, "gemini", filtered)

    assert (attempt["status"], attempt["code"]) == ("failed", "refused")
    assert (attempt["cost"]["tokens"], attempt["cost"]["is_worst_case"]) == (70, False)


def test_a_reject_beside_an_error_flags_the_pass_that_follows(project, provider):
    broken_off = in_a_choice(502, "Provider disconnected.", REJECT)
    project.configure(provider.route("openai", broken_off), provider.route("anthropic"))

    view = project.ask(status=1)

    assert (statuses(view), view["flags"]) == (["failed", "valid"], ["discarded_negative"])


# Texts that look like errors.

LOOKALIKE = "Invalid API key, said the door. Your credit balance is too low."
INVALID = {"type": "value_error", "loc": ["body", "messages", 1], "msg": "Invalid character"}
ECHOES = {
    "in an answer": says(json.dumps({"error": {"code": 401, "message": LOOKALIKE}})),
    "openrouter": moderated(LOOKALIKE),
    "mistral": mistral(422, {"detail": [INVALID | {"input": LOOKALIKE}]}, "invalid_request"),
    "groq": raw(
        400,
        {
            "error": {
                "message": "Failed to generate JSON. Please adjust your prompt.",
                "code": "json_validate_failed",
                "failed_generation": LOOKALIKE,
            }
        },
    ),
    "vllm": openai(400, str([INVALID | {"input": LOOKALIKE}]), 400, "BadRequestError"),
}


@pytest.mark.parametrize("name", ECHOES)
def test_a_chapter_that_looks_like_an_error_does_not_pause_the_route(project, provider, name):
    def reply(request):
        return (ECHOES[name] if LOOKALIKE in request.prompt[1] else says())(request)

    project.configure(provider.route("openai", reply, concurrency=1))
    project.write_gate(policy=ONE_TRY)
    project.write_chapters(2)
    project.write("chapters/001.txt", LOOKALIKE)

    views = project.gate(status=3)

    assert (views[0]["state"], verdicts(views)) == ("failed", [None, "pass"])


# Pauses.


def test_a_book_waits_for_a_server_that_is_loading_its_model(project, provider):
    loading = OF_THE_ROUTE["not_ready"]["llama.cpp"]
    project.configure(provider.route("openai", loading, says(), concurrency=1))
    project.write_gate(policy=ONE_TRY)
    project.write_chapters(3)

    assert verdicts(project.gate()) == ["pass"] * 3
    assert len(provider.requests()) == 4


@pytest.mark.parametrize(
    ("name", "reply", "words"),
    [
        ("anthropic", OF_THE_ROUTE["account_held"]["anthropic"], "On hold."),
        ("openai", OF_A_SETTING["gemini"][1], "seed"),
    ],
    ids=["account_held", "bad_setting"],
)
def test_run_stops_after_one_call_and_says_what_to_mend(project, provider, name, reply, words):
    project.configure(provider.route(name, reply, concurrency=1, options={"seed": 7}))
    project.write_chapters(3)

    told = flowing(project.bailiff("run", *GATE, status=3).stdout)

    assert len(provider.requests()) == 1
    assert words in told


def test_a_403_for_one_chapter_fails_that_chapter_alone(project, provider):
    def guarded(request):
        return (raw(403, "Forbidden") if "Chapter 1." in request.prompt[1] else says())(request)

    project.configure(provider.route("openai", guarded, concurrency=1))
    project.write_chapters(3)

    views = project.gate(status=3)

    assert verdicts(views) == [None, "pass", "pass"]
    assert [end[1:] for end in endings(views[0])] == [
        ("released", "bad_key"),
        ("failed", "request_rejected"),
    ]
    assert "Chapter 1." not in provider.requests()[1].prompt[1]


def test_a_403_for_the_last_chapter_fails_it_though_no_later_call_is_answered(project, provider):
    def guarded(request):
        return (raw(403, "Forbidden") if "Chapter 2." in request.prompt[1] else says())(request)

    project.configure(provider.route("openai", guarded, concurrency=1))
    project.write_chapters(2)

    last = project.gate(status=3)[1]

    assert [end[2] for end in endings(last)] == ["bad_key", "bad_key", "request_rejected"]


def test_a_403_for_every_chapter_fails_none(project, provider):
    project.configure(provider.route("openai", raw(403, "Forbidden"), concurrency=1))
    project.write_gate(policy=ONE_TRY)
    project.write_chapters(2)

    views = project.gate(status=3)

    assert {end for view in views for end in endings(view)} == {("openai", "released", "bad_key")}
    assert all("Check the secret in MODEL_KEY" in view["waiting"]["reason"] for view in views)


def test_a_key_that_is_withdrawn_while_calls_run_fails_no_chapter(project, provider):
    def withdrawn(request):
        return (says() if "Chapter 4." in request.prompt[1] else raw(403, "Forbidden"))(request)

    project.configure(provider.route("openai", provider.held(withdrawn), concurrency=4))
    project.write_chapters(4)
    run = project.start("run", *GATE, "--json")
    provider.await_requests(4)

    provider.let_go()

    # No call that began after the first 403 has been answered.
    assert [view["state"] for view in run.finish(3).values] == ["queued"] * 3 + ["consumed"]


def route_after(api, *names):
    """The route, once each of these items has had its one attempt."""
    for name in names:
        api.await_state(api.ask(name, policy=ONE_TRY), "failed")
    return api.list_routes()["routes"][0]


def test_three_items_in_a_row_that_meet_a_server_error_pause_the_route(project, server, provider):
    replies = [error(500), error(502), says(), error(500), error(504), hangs_up]
    project.configure(provider.route("openai", *replies, provider.held(says())))
    api = server.start()
    assert route_after(api, "a", "b")["health"] == "open"
    api.await_state(api.ask("sound"), "validated")
    assert route_after(api, "c", "d")["health"] == "open"

    route = route_after(api, "e")

    assert route["health"] != "open"
    assert "fails whatever it is asked" in route["trouble"]


def test_one_item_that_keeps_meeting_a_server_error_does_not_pause_it(project, server, provider):
    project.configure(provider.route("openai", error(500)))
    api = server.start()

    view = api.await_state(api.ask(), "failed")

    assert statuses(view) == ["failed"] * 5
    assert api.list_routes()["routes"][0]["health"] == "open"


def spent_for_an_hour(status, message, unit=1):
    def reply(request):
        reset = int(time.time() + 3600) * unit
        limits = {"x_ratelimit_remaining": 0, "x_ratelimit_reset": reset}
        return raw(status, {"message": message}, **limits)(request)

    return reply


@pytest.mark.parametrize(
    ("kind", "reply"),
    [
        ("github", spent_for_an_hour(403, "API rate limit exceeded for user ID 1.")),
        ("github", spent_for_an_hour(403, "Forbidden")),
        ("openai", spent_for_an_hour(429, "Rate limit exceeded: free-models-per-day", 1000)),
        ("openai", gemini_quota("Minute")),
    ],
)
def test_a_rate_limit_lasts_until_the_time_that_it_names(project, server, provider, kind, reply):
    project.configure(provider.route(kind, reply))
    api = server.start()
    handoff_id = api.ask()

    until = wait_until(lambda: api.list_routes()["routes"][0]["paused_until"], "the pause")

    assert endings(api.view(handoff_id)) == [(kind, "released", "rate_limited")]
    left = datetime.fromisoformat(until) - datetime.now(UTC)
    assert timedelta(minutes=50) < left < timedelta(minutes=70)


def test_a_pass_under_an_error_status_is_no_answer(project, provider):
    attempt = first_attempt(project, provider, "openrouter", in_a_choice(502, "Lost.", PASS))

    assert (attempt["status"], attempt["code"]) == ("failed", "server_error")


# The store's own provider.


def test_a_postgres_without_fsync_is_taken_only_on_its_owners_word(project, server, postgres):
    postgres.stop()
    postgres.start(fsync="off")
    url = postgres.new_database().url

    def refusal(store):
        serve = ("serve", "--listen", "127.0.0.1:0", "--store", store)
        return flowing(project.bailiff(*serve, status=3).stderr)

    assert "add durable_storage=on" in refusal(url)

    api = server.start("--store", f"{url}?sslmode=disable&durable_storage=on&connect_timeout=30")
    handoff_id = api.decided()
    server.stop()

    assert "fsync = off" in refusal(url)
    api = server.start("--store", f"{url}?durable_storage=on")
    assert api.view(handoff_id)["result"]["verdict"] == "pass"
