"""A route goes on without what its server refuses, remembers that, and asks the same question."""

import json

import pytest
from harness import CONTRACT, GATE, PASS, REJECT, endings, statuses
from provider import API_KINDS, error, flowing, out_of_quota, raw, says, stored_bytes

ONE_TRY = {"max_attempts": 1}
THOUGHT = "private-thought-7c1e"
# Long enough to be marked for a cache.
LONG_RUBRIC = {"rubric": ["Nobody knows what they have not been told. " * 80]}


def has_schema(request):
    return request.schema is not None


def has_system(request):
    return request.prompt[0] is not None


def has(name):
    return lambda request: f'"{name}"'.encode() in request.body


def picky(*objections):
    """A server that answers unless one of these pairs of a test and a reply applies."""

    def reply(request):
        answer = says(usage=(len(request.body) // 4, 20))
        return next((no for applies, no in objections if applies(request)), answer)(request)

    return reply


def invalid(message, status=400, **members):
    cause = {"message": message, "type": "invalid_request_error"} | members
    return raw(status, {"error": cause})


def gemini(message):
    return raw(400, [{"error": {"code": 400, "message": message, "status": "INVALID_ARGUMENT"}}])


def mistral(kind, message, *place):
    detail = [{"type": kind, "loc": ["body", *place], "msg": message, "input": 4096}]
    return raw(422, {"object": "error", "message": {"detail": detail}, "type": "invalid_request"})


NO_SCHEMA = has_schema, gemini("JSON mode is not enabled for models/gemma-3-27b-it")
NO_SYSTEM = has_system, gemini("Developer instruction is not enabled for models/gemma-3-27b-it")
NO_MAX_TOKENS = (
    has("max_tokens"),
    invalid(
        "Unsupported parameter: 'max_tokens' is not supported with this model. "
        "Use 'max_completion_tokens' instead.",
        param="max_tokens",
        code="unsupported_parameter",
    ),
)
UNKNOWN = "Extra inputs are not permitted"

# The part that is refused, the server's objection, and the route's settings.
REFUSALS = {
    "gemini, schema": ("schema", NO_SCHEMA, {}),
    "openai, schema": (
        "schema",
        (
            has_schema,
            invalid(
                "Invalid parameter: 'response_format' of type 'json_schema' is not supported with "
                "this model."
            ),
        ),
        {},
    ),
    "groq, schema": (
        "schema",
        (has_schema, invalid("This model does not support response format `json_schema`.")),
        {},
    ),
    "anthropic, schema": (
        "schema",
        (has_schema, invalid("'claude-3-haiku-20240307' does not support output format.")),
        {"kind": "anthropic"},
    ),
    "anthropic, grammar": (
        "schema",
        (has_schema, invalid("The compiled grammar is too large.")),
        {"kind": "anthropic"},
    ),
    "gemini, system": ("system_role", NO_SYSTEM, {}),
    "llama.cpp, system": (
        "system_role",
        (has_system, invalid("System role not supported", 500, type="server_error", code=500)),
        {},
    ),
    "vllm, system": (
        "system_role",
        (
            has_system,
            invalid("Conversation roles must alternate user/assistant/user/assistant/..."),
        ),
        {},
    ),
    "openai, limit": ("max_tokens", NO_MAX_TOKENS, {}),
    "mistral, limit": (
        "max_completion_tokens",
        (
            has("max_completion_tokens"),
            mistral("extra_forbidden", UNKNOWN, "max_completion_tokens"),
        ),
        {"max_tokens_field": "max_completion_tokens"},
    ),
    "anthropic, mark": (
        "cache_mark",
        (has("cache_control"), invalid(f"system.0.cache_control: {UNKNOWN}")),
        {"kind": "anthropic"},
    ),
    "azure, mark": (
        "cache_mark",
        (has("prompt_cache_options"), invalid("Unknown parameter: 'prompt_cache_options'.")),
        {"model": "gpt-5.6"},
    ),
}


def whole_prompt(request):
    return "\n\n".join(part for part in request.prompt if part is not None)


@pytest.mark.parametrize("name", REFUSALS)
def test_a_refusal_costs_nothing_and_the_words_stay_the_same(project, provider, name):
    part, objection, settings = REFUSALS[name]
    settings = {"kind": "openai", "price": {"per_call": 1}} | settings
    project.configure(provider.route(settings.pop("kind"), picky(objection), **settings))
    project.write_gate(policy=ONE_TRY, job=LONG_RUBRIC)
    project.write_chapters(1)

    (view,) = project.gate()

    assert [end[1:] for end in endings(view)] == [("released", f"{part}_refused"), ("valid", None)]
    assert [attempt["cost"]["usd"] for attempt in view["attempts"]] == [0, 1]
    refused, answered = provider.requests()
    assert whole_prompt(answered) == whole_prompt(refused)
    limits = [answered.json.get(name) for name in ("max_tokens", "max_completion_tokens")]
    assert set(limits) == {4096, None}


def test_a_route_learns_each_refusal_once_and_says_so(project, server, provider):
    reply = picky(NO_SCHEMA, NO_SYSTEM, NO_MAX_TOKENS)
    project.configure(provider.route("openai", reply, concurrency=1))
    project.write_gate(policy=ONE_TRY)
    project.write_chapters(3)
    notes = ["no answer with a schema", "takes no system message", "does not take max_tokens"]

    warned = flowing(project.bailiff("run", *GATE).stderr)

    assert [warned.count(note) for note in notes] == [1, 1, 1]
    assert len(provider.requests()) == 3 + 3

    project.write_chapters(4)
    assert statuses(project.gate()[3]) == ["valid"]
    shown = project.bailiff("show", "chapters/004.txt", "--prompt", "--json").value
    assert shown["sent"] == provider.requests()[-1].json
    told = flowing(project.bailiff("doctor").stdout)
    assert all(note in told for note in notes)
    (route,) = server.start().list_routes()["routes"]
    assert sorted(route["refused"]) == ["max_tokens", "schema", "system_role"]
    server.assert_sound()


def test_calls_that_are_refused_together_bring_one_warning(project, provider):
    project.configure(provider.route("openai", provider.held(picky(NO_SYSTEM)), concurrency=4))
    project.write_gate(policy=ONE_TRY)
    project.write_chapters(4)
    run = project.start("run", *GATE)
    provider.await_requests(4)

    provider.let_go()

    assert flowing(run.finish().stderr).count("takes no system message") == 1


@pytest.mark.parametrize("change", ["model", "host"])
def test_another_model_or_host_is_sent_the_whole_request_again(project, provider, change):
    route = provider.route("openai", picky(NO_SCHEMA))
    project.configure(route)
    project.ask()
    provider.script("openai", says())
    other = {
        "model": {"model": "newer"},
        "host": {"base_url": route["base_url"].replace("127.0.0.1", "localhost")},
    }
    project.configure(route | other[change])

    project.ask(text="Another letter.")

    assert list(map(has_schema, provider.requests())) == [True, False, True]


def test_the_contract_is_enforced_without_a_schema(project, provider):
    project.configure(provider.route("openai", NO_SCHEMA[1], says('{"verdict": "pass"}')))

    view = project.ask(policy=ONE_TRY, status=3)

    assert (statuses(view), view["result"]) == (["released", "invalid"], None)


def test_a_server_that_objects_even_without_the_part_is_not_asked_for_ever(project, provider):
    project.configure(provider.route("openai", NO_SYSTEM[1]))

    view = project.ask(status=3)

    assert [code for *_, code in endings(view)] == ["system_role_refused", "request_rejected"]


def test_a_text_that_is_too_long_takes_nothing_from_the_route(project, provider):
    too_long = invalid("The system message and the schema exceed the context length of 4096.")
    project.configure(provider.route("openai", too_long, says(), concurrency=1))
    project.write_chapters(2)

    assert [statuses(view) for view in project.gate(status=3)] == [["failed"], ["valid"]]
    assert all(has_schema(each) and has_system(each) for each in provider.requests())


def test_an_answer_in_the_reasoning_field_is_neither_taken_nor_stored(project, provider):
    thought = json.dumps({"reason": THOUGHT, "verdict": "pass"})
    project.configure(provider.route("openai", says(None, thinking=thought), says(REJECT)))
    project.write_gate(policy=ONE_TRY)
    project.write_chapters(1)

    done = project.bailiff("run", *GATE, "--json", "--log-level", "debug", status=1)

    first, _ = done.value["attempts"]
    assert (first["status"], first["code"]) == ("released", "schema_refused")
    assert first["cost"]["tokens"] == 120
    assert done.value["result"]["verdict"] == "reject"
    assert list(map(has_schema, provider.requests())) == [True, False]
    assert THOUGHT not in done.stdout + done.stderr
    assert THOUGHT.encode() not in stored_bytes(project)


def test_a_model_that_only_ever_reasons_gives_no_verdict(project, provider):
    project.configure(provider.route("openai", says("", thinking=PASS)))

    view = project.ask(policy=ONE_TRY, status=3)

    assert [code for *_, code in endings(view)] == ["schema_refused", "empty_reply"]
    assert view["result"] is None


# What is never sent, or must be taken.


@pytest.mark.parametrize("kind", API_KINDS)
def test_a_nullable_enum_is_sent_as_alternatives(project, provider, kind):
    severity = {"type": ["string", "null"], "enum": ["minor", "grave", None]}
    contract = CONTRACT | {"properties": CONTRACT["properties"] | {"severity": severity}}
    reply = says(json.dumps(json.loads(PASS) | {"severity": None}))
    project.configure(provider.route(kind, reply))

    project.ask(return_contract=contract)

    assert provider.requests()[0].schema["properties"]["severity"] == {
        "anyOf": [{"type": "string", "enum": ["minor", "grave"]}, {"type": "null"}]
    }


def test_a_reply_that_ends_at_a_stop_sequence_counts_if_it_is_whole(project, provider):
    replies = [says(text, "stop_sequence") for text in (PASS[:-1], PASS)]
    project.configure(provider.route("anthropic", *replies, options={"stop_sequences": ["END"]}))

    assert statuses(project.ask(policy={"backoff_ms": 0})) == ["invalid", "valid"]
    assert provider.requests()[0].json["stop_sequences"] == ["END"]


# A trial call.


def test_a_trial_call_finds_what_a_look_does_not(project, provider):
    routes = {
        "spent": (out_of_quota, "Add credit"),
        "fussy": (error(400, "Unknown parameter: 'seed'."), "Unknown parameter: 'seed'."),
        "chatty": (says("It is in English."), "unreadable"),
    }
    options = {"seed": 7}
    project.configure(
        *(
            provider.route("openai", r, name=name, options=options)
            for name, (r, _) in routes.items()
        )
    )
    assert "add --call" in flowing(project.bailiff("doctor").stdout)
    assert {request.method for request in provider.requests()} == {"GET"}

    found = project.bailiff("doctor", "--call", "--json", status=1).values

    for finding, (_, words) in zip(found, routes.values(), strict=True):
        assert not finding["ok"]
        assert words in finding["detail"]
    assert [request.method for request in provider.requests()].count("POST") == 3


def test_a_trial_call_goes_round_refusals_and_says_what_it_cost(project, provider):
    reply = picky(NO_SCHEMA, NO_SYSTEM)
    model = provider.route("openai", reply, price={"per_call": 0.25})
    project.configure(model, provider.route("service"), project.route("judge"))

    detail = project.bailiff("doctor", "--call", "--json").values[0]["detail"]

    assert all(words in detail for words in ("valid answer", "$0.25", "schema", "system message"))
    assert [request.method for request in provider.requests("service")] == ["GET"]
    assert project.calls() == []
    assert not project.database.parent.exists()
