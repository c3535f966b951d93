"""Whatever a provider says to the real `claude` or `codex`, the attempt ends for that reason."""

import json

import pytest
from agents import KEY
from harness import CONTRACT, PASS, REJECT, endings, handoff, statuses, wait_until
from packages import pinned_version
from providers import SERVED_MODEL, USAGE
from server import reserve_port

PACKAGES = {"claude": "@anthropic-ai/claude-code", "codex": "@openai/codex"}


def ending(view):
    ((_, status, code),) = endings(view)
    return status, code


def all_stored(project):
    files = [file for file in project.database.parent.rglob("*") if file.is_file()]
    return b"".join(file.read_bytes() for file in files)


def test_a_reject_is_valid_and_consumed_with_true_provenance(agent):
    view = agent.ask(agent.says.answer(REJECT), status=1)

    assert view["state"] == "consumed"
    assert view["result"]["output"] == json.loads(REJECT)
    assert view["flags"] == []
    (attempt,) = view["attempts"]
    assert attempt["usage"] == USAGE
    assert attempt["provenance"]["requested_model"] == agent.model
    # No event of `codex` names the model that answered.
    assert attempt["provenance"]["model"] == (SERVED_MODEL if agent.kind == "claude" else None)
    (request,) = agent.mock.requests
    assert request.json["model"] == agent.model
    assert KEY in (request.headers.get("x-api-key") or request.headers["authorization"])
    agent.project.assert_sound()


def test_the_provider_gets_the_schema(agent):
    agent.ask(agent.says.answer(PASS), status=0)

    body = agent.mock.requests[0].json
    is_claude = agent.kind == "claude"
    schema = body["tools"][0]["input_schema"] if is_claude else body["text"]["format"]["schema"]
    assert schema["properties"]["verdict"]["enum"] == ["pass", "reject"]
    assert schema["additionalProperties"] is False


def test_claude_is_held_to_the_routes_output_limit(claude):
    claude.configure(max_output_tokens=777)
    claude.ask(claude.says.answer(PASS), status=0)

    assert claude.mock.requests[0].json["max_tokens"] == 777


def test_claude_takes_a_full_contract_that_names_its_dialect(claude):
    claude.configure(structured_output="full")
    contract = CONTRACT | {"$schema": "https://json-schema.org/draft/2020-12/schema"}

    claude.ask(claude.says.answer(PASS), status=0, return_contract=contract)


def test_a_contract_that_cannot_be_reduced_is_answered_in_text(agent):
    contract = CONTRACT | {"additionalProperties": {"type": "string"}}

    agent.ask(agent.says.prose(f"```json\n{PASS}\n```"), status=0, return_contract=contract)

    assert agent.tools_offered() == []
    assert len(agent.mock.requests) == 1


def test_a_long_chapter_arrives_whole(agent):
    text = "Mira wound the clockwork — 灯台 🕯. " * 500 + "The end."
    agent.ask(agent.says.answer(PASS), status=0, text=text)

    assert text in json.dumps(agent.mock.requests[0].json, ensure_ascii=False)


def test_neither_thinking_nor_the_key_is_kept(agent):
    thinking = f"A PRIVATE THOUGHT, which tries {REJECT} first."
    view = agent.ask(agent.says.answer(PASS, thinking), status=0)

    assert view["flags"] == []
    for kept in (json.dumps(view).encode(), all_stored(agent.project)):
        assert b"PRIVATE THOUGHT" not in kept
        assert KEY.encode() not in kept


def test_prose_is_no_verdict(agent):
    view = agent.ask(agent.says.prose("I would pass this chapter."))

    assert view["result"] is None
    assert ending(view) == ("invalid", "unreadable")


def test_an_answer_that_breaks_the_contract_is_invalid(agent):
    view = agent.ask(agent.says.answer('{"reason": "Hard to say.", "verdict": "maybe"}'))

    assert view["result"] is None
    assert ending(view)[0] == "invalid"
    assert "/verdict" in view["attempts"][0]["detail"]


def test_a_refusal_is_no_verdict(agent):
    view = agent.ask(agent.says.refusal())

    # `codex` prints nothing of a refusal, so it cannot be told from silence.
    assert ending(view) == ("failed", "refused" if agent.kind == "claude" else "empty_reply")


def test_a_filtered_reply_to_codex_is_a_refusal(codex):
    view = codex.ask(codex.says.response(incomplete="content_filter"))

    assert ending(view) == ("failed", "refused")


def test_a_truncated_reply_is_no_verdict_though_it_parses(agent):
    view = agent.ask(agent.says.truncated(PASS))

    assert view["result"] is None
    assert ending(view) == ("failed", "truncated")


@pytest.mark.parametrize(
    ("status", "expected"),
    [
        (400, ("failed", "request_rejected")),
        (401, ("released", "bad_key")),
        (404, ("released", "not_found")),
        (500, ("failed", "server_error")),
        (502, ("failed", "server_error")),
    ],
)
def test_an_error_of_the_provider_has_its_own_code(agent, status, expected):
    view = agent.ask(agent.says.error(status))

    assert ending(view) == expected
    assert {request.json["model"] for request in agent.mock.requests} == {agent.model}


def test_spent_credit_pauses_the_route(agent):
    view = agent.ask(agent.says.out_of_credit())

    assert ending(view) == ("released", "quota_spent")


def test_a_rate_limit_costs_no_attempt(agent):
    view = agent.ask(agent.says.error(429), agent.says.answer(PASS), status=0)

    assert endings(view) == [(agent.kind, "released", "rate_limited"), (agent.kind, "valid", None)]


def test_a_provider_that_is_not_ready_costs_no_attempt(agent):
    view = agent.ask(agent.says.error(503), agent.says.answer(PASS), status=0)

    assert endings(view) == [(agent.kind, "released", "not_ready"), (agent.kind, "valid", None)]
    assert {request.json["model"] for request in agent.mock.requests} == {agent.model}


def test_an_unreachable_provider_costs_no_attempt(agent, server):
    with reserve_port() as closed:
        agent.configure(base_url=f"http://127.0.0.1:{closed.getsockname()[1]}/v1")
        api = server.start()
        handoff_id = api.submit(**handoff(source_session_id="draft"))["handoff_id"]

        def ended():
            return [each for each in endings(api.view(handoff_id)) if each[1] != "active"]

        assert wait_until(ended, "an attempt to end")[0] == (agent.kind, "released", "unreachable")
        server.stop()


def test_a_stream_that_breaks_off_is_no_verdict_and_its_reject_is_remembered(agent):
    broken = agent.says.prose(REJECT).without_its_end()
    agent.mock.give(broken, agent.says.answer(PASS))

    view = agent.project.ask(status=None, policy={"backoff_ms": 0})

    assert view["result"]["verdict"] == "pass"
    assert view["flags"] == ["discarded_negative"]


def test_a_certificate_is_trusted_through_the_routes_ca_file(agent):
    issuer = agent.mock.secure(agent.project.desk)
    agent.configure(ca_file=str(issuer))

    agent.ask(agent.says.answer(PASS), status=0)


def test_an_unknown_certificate_gets_no_request_and_costs_no_attempt(agent):
    agent.mock.secure(agent.project.desk)
    agent.configure()

    view = agent.ask(agent.says.answer(PASS))

    assert agent.mock.requests == []
    assert set(statuses(view)) == {"released"}
    # `codex` says only that the connection failed.
    assert view["attempts"][0]["code"] == ("untrusted" if agent.kind == "claude" else "unreachable")


@pytest.mark.parametrize("first", ["prose", "truncated", "invalid"])
def test_a_pass_that_is_got_by_asking_claude_again_after_a_reject_is_flagged(claude, first):
    reject = {
        "prose": claude.says.prose('I say {"verdict": "reject"}'),
        "truncated": claude.says.truncated(REJECT),
        "invalid": claude.says.answer('{"verdict": "reject"}'),
    }[first]
    claude.mock.give(reject, claude.says.answer(PASS))

    view = claude.project.ask(status=None, policy={"backoff_ms": 0})

    assert len(claude.mock.requests) == 2
    assert view["result"]["verdict"] == "pass"
    assert view["flags"] == ["discarded_negative"]


def test_a_pass_that_follows_a_reject_in_one_turn_of_codex_is_flagged(codex):
    view = codex.ask(codex.says.response(codex.says.message(REJECT), codex.says.message(PASS, 2)))

    assert view["result"]["verdict"] == "pass"
    assert view["flags"] == ["discarded_negative"]


def test_usage_covers_every_request_of_a_run(claude):
    view = claude.ask(claude.says.truncated("Let me"), claude.says.answer(PASS), status=0)

    assert view["attempts"][0]["usage"] == {name: 2 * count for name, count in USAGE.items()}


def test_a_model_that_keeps_calling_tools_is_stopped_within_what_is_charged(agent):
    agent.configure(price={"input_per_million": 1, "output_per_million": 1}, timeout_ms=30_000)

    (attempt,) = agent.ask(agent.says.shell_call("true"))["attempts"]

    assert attempt["status"] == "failed"
    assert attempt["code"] != "timeout"
    assert attempt["cost"]["tokens"] >= len(agent.mock.requests) * sum(USAGE.values())


def test_no_run_of_claude_makes_more_than_the_five_requests_that_are_reserved(claude):
    cut_off = [claude.says.truncated("Let me") for _ in range(3)]

    claude.ask(claude.says.refusal(), *cut_off, claude.says.prose("Well."), *cut_off)

    assert len(claude.mock.requests) <= 5


def test_doctor_reports_the_version_and_asks_nothing(agent):
    finding = agent.project.bailiff("doctor", "--json").value

    assert finding["ok"]
    assert pinned_version(PACKAGES[agent.kind]) in finding["detail"]
    assert agent.mock.requests == []


def test_doctor_names_a_missing_key(agent):
    del agent.project.environment["MOCK_KEY"]

    finding = agent.project.bailiff("doctor", "--json", status=1).value

    assert not finding["ok"]
    assert "MOCK_KEY" in finding["detail"]
