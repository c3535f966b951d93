"""With `api: responses`, only the final message of a completed response is an answer."""

import json

import pytest
from harness import GATE, PASS, REJECT, endings, statuses
from provider import MODEL, amended, error, flowing, says, stored_bytes

THOUGHT = "private-thought-7c1e"


@pytest.fixture
def configure(project, provider):
    """The route gives these replies, and has another behind it."""

    def with_replies(*replies, **settings):
        route = provider.route("openai", *replies, api="responses", **settings)
        project.configure(route, provider.route("anthropic"))

    return with_replies


def message(text, **members):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "role": "assistant", "content": content} | members


def failed(code, words):
    cause = {"code": code, "message": words}
    return amended(says(None, usage=None), status="failed", error=cause)


def test_the_request_is_in_its_format_and_asks_that_nothing_be_kept(project, provider, configure):
    configure(says(REJECT, model="served"), options={"text": {"verbosity": "low"}})

    view = project.ask(status=1)

    (request,) = provider.requests()
    sent = request.json
    assert request.target == "/openai/v1/responses"
    assert set(sent) == {"model", "input", "max_output_tokens", "store", "text"}
    assert (sent["model"], sent["max_output_tokens"], sent["store"]) == (MODEL, 4096, False)
    form = {"type": "json_schema", "name": "answer", "strict": True, "schema": request.schema}
    assert sent["text"] == {"format": form, "verbosity": "low"}
    assert view["result"]["output"] == json.loads(REJECT)
    assert view["result"]["provenance"]["model"] == "served"

    def shown(route):
        return project.bailiff("show", "letter", "--prompt", "--json", "--route", route).value

    assert shown("openai")["sent"] == sent
    assert (shown("anthropic")["system"], shown("anthropic")["user"]) == request.prompt


def test_the_details_of_usage_are_parts_of_its_totals(project, configure):
    usage = {
        "input_tokens": 1000,
        "input_tokens_details": {"cached_tokens": 600, "cache_write_tokens": 300},
        "output_tokens": 500,
        "output_tokens_details": {"reasoning_tokens": 480},
        "total_tokens": 1500,
    }
    price = {"input_per_million": 10, "output_per_million": 40}
    price |= {"cache_read_per_million": 1, "cache_write_per_million": 20}
    configure(amended(says(), usage=usage), price=price)

    cost = project.ask()["attempts"][0]["cost"]

    assert (cost["usd"], cost["tokens"]) == ((100 * 10 + 600 + 300 * 20 + 500 * 40) / 1e6, 1500)


NO_ANSWERS = {
    "cut off": (says(PASS, "truncated"), "failed", "truncated"),
    "cut off in thought": (says(None, "truncated", thinking=PASS), "failed", "truncated"),
    "filtered": (says(PASS, "content_filter"), "failed", "refused"),
    "refused": (says(PASS, "refused"), "failed", "refused"),
    "out of time": (says(PASS, "reasoning_deadline_exceeded"), "failed", "unexpected_stop"),
    "unfinished": (amended(says(), status="in_progress"), "failed", "unexpected_stop"),
    "only commentary": (
        amended(says(), output=[message(PASS, phase="commentary")]),
        "failed",
        "empty_reply",
    ),
    "server": (failed("server_error", "The model failed."), "failed", "server_error"),
    "prompt": (failed("invalid_prompt", "Invalid prompt."), "failed", "request_rejected"),
    "limit": (failed("rate_limit_exceeded", "Slow down."), "released", "rate_limited"),
}


@pytest.mark.parametrize("name", NO_ANSWERS)
def test_a_200_that_holds_no_answer_is_called_what_it_is(project, configure, name):
    reply, status, code = NO_ANSWERS[name]
    configure(reply)

    assert endings(project.ask()) == [("openai", status, code), ("anthropic", "valid", None)]


def test_reasoning_is_neither_an_answer_nor_stored(project, provider):
    thought = json.dumps({"reason": THOUGHT, "verdict": "pass"})
    replies = [says(text, thinking=thought) for text in (None, REJECT)]
    project.configure(provider.route("openai", *replies, api="responses"))
    project.write_gate(policy={"backoff_ms": 0})
    project.write_chapters(1)

    done = project.bailiff("run", *GATE, "--json", "--log-level", "debug", status=1)

    assert (len(done.value["attempts"]), done.value["result"]["verdict"]) == (2, "reject")
    assert THOUGHT not in done.stdout + done.stderr
    assert THOUGHT.encode() not in stored_bytes(project)


@pytest.mark.parametrize(
    ("remark", "flags"), [("Let me read it.", []), (REJECT, ["discarded_negative"])]
)
def test_commentary_is_skipped_but_a_reject_in_it_is_not_lost(project, configure, remark, flags):
    output = [message(remark, phase="commentary"), message(PASS, phase="final_answer")]
    configure(amended(says(), output=output))

    view = project.ask(status=1 if flags else 0)

    assert (statuses(view), view["result"]["verdict"], view["flags"]) == (["valid"], "pass", flags)


def test_a_refused_format_is_left_out(project, provider):
    words = "Invalid parameter: 'text.format' of type 'json_schema' is not supported."
    project.configure(provider.route("openai", error(400, words), says(), api="responses"))

    assert statuses(project.ask()) == ["released", "valid"]
    refused, answered = (request.json for request in provider.requests())
    del refused["text"]
    assert answered == refused


@pytest.mark.parametrize(
    ("kind", "settings", "remedy"),
    [
        ("openai", {"api": "response"}, "responses"),
        ("anthropic", {"api": "responses"}, "means nothing to a route of the kind anthropic"),
        ("openai", {"api": "responses", "options": {"truncation": "auto"}}, "remove it"),
        ("openai", {"api": "responses", "options": {"previous_response_id": "r"}}, "remove it"),
    ],
)
def test_a_mistake_in_its_settings_is_named(project, provider, kind, settings, remedy):
    project.configure(provider.route(kind, **settings))

    assert remedy in flowing(project.bailiff("doctor", status=2).stderr)
