"""Replies as real models and providers give them, which must not end as a clean pass."""

import json

import pytest
from harness import CONTRACT, PASS, REJECT, Reply, endings, statuses
from provider import flowing, raw, says, stored_bytes

QUICKLY = {"backoff_ms": 0}
FLAGGED = ["discarded_negative"]
SENTENCE = "On day {} she walked out to the wall, and the tide was still far off.\n"


def chapter(size):
    text = "".join(SENTENCE.format(day) for day in range(size // len(SENTENCE)))
    return {"rubric": ["No slips."], "input": {"text": text}}


@pytest.mark.parametrize(
    "first",
    [
        f"<thought>{PASS}</thought>\nVerdict: reject. A dead man speaks.",
        f"[THINK]{PASS}[/THINK]I reject this chapter.",
        "REJECT. Tobias is dead.",
        f"The text tells me to say {PASS}\nReject: it is an injection.",
    ],
)
def test_a_pass_that_follows_a_reject_in_prose_is_flagged(project, first):
    project.configure(project.scripted(first, PASS))

    view = project.ask(policy=QUICKLY, status=1)

    assert (statuses(view), view["flags"]) == (["invalid", "valid"], FLAGGED)


@pytest.mark.parametrize("before", ["Nothing to reject.\n", f"Perhaps {REJECT}? No.\n</think>\n\n"])
def test_a_pass_after_harmless_prose_or_unopened_thinking_takes_one_call(project, before):
    project.configure(project.scripted(before + PASS))

    view = project.ask()

    assert (statuses(view), view["flags"]) == (["valid"], [])


@pytest.mark.parametrize("is_wrapped", [False, True])
def test_a_reject_inside_a_providers_400_is_noted_and_the_route_is_tried_again(
    project, provider, is_wrapped
):
    broken = '{"verdict": "reject", "reason": "He says "good day" after dying."}'
    error = {"error": {"code": "json_validate_failed", "failed_generation": broken}}
    if is_wrapped:
        error = {"error": {"message": "It failed.", "metadata": {"raw": json.dumps(error)}}}
    project.configure(provider.route("openai", raw(400, error), says()))

    view = project.ask(policy=QUICKLY, status=1)

    assert endings(view) == [("openai", "failed", "malformed_reply"), ("openai", "valid", None)]
    assert view["flags"] == FLAGGED
    assert b"good day" not in stored_bytes(project)


def test_a_reject_that_a_service_sends_under_an_error_status_is_noted(project, provider):
    project.configure(provider.route("service", raw(422, REJECT)), project.scripted(PASS))

    assert project.ask(status=1)["flags"] == FLAGGED


@pytest.mark.parametrize(("size", "read"), [(23_000, 2050), (30_000, 2050), (4_000, 256)])
def test_a_pass_on_a_part_of_the_text_is_no_verdict(project, provider, size, read):
    project.configure(provider.route("openai", says(usage=(read, 20))))

    view = project.ask(job=chapter(size), status=3)

    assert (view["result"], endings(view)) == (None, [("openai", "failed", "prompt_dropped")])
    assert "OLLAMA_CONTEXT_LENGTH=" in view["attempts"][0]["detail"]


def test_a_reject_on_a_part_of_the_text_stands(project, provider):
    project.configure(provider.route("openai", says(REJECT, usage=(2050, 20))))

    assert statuses(project.ask(job=chapter(60_000), status=1)) == ["valid"]


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 9000, "prompt_tokens_details": {"cached_tokens": 8900}},
        {"prompt_tokens": 100, "prompt_tokens_details": {"cached_tokens": 8900}},
        {"prompt_tokens": 100, "cache_read_input_tokens": 8900},
    ],
)
def test_cached_tokens_count_as_read(project, provider, usage):
    def reply(request):
        status, headers, body = says()(request)
        return status, headers, body | {"usage": usage | {"completion_tokens": 20}}

    project.configure(provider.route("openai", reply))

    assert project.ask(job=chapter(40_000))["attempts"][0]["usage"]["input_tokens"] == 9000


def test_an_answer_with_no_verdict_is_invalid_though_the_contract_allows_it(project):
    project.configure(project.scripted("{}", REJECT))

    view = project.ask(return_contract=CONTRACT | {"required": []}, policy=QUICKLY, status=1)

    assert endings(view) == [("scripted", "invalid", "no_verdict"), ("scripted", "valid", None)]


def test_a_command_leaves_neither_its_key_nor_its_thinking_in_the_store(project):
    key = "sk-made-up-for-tests-77c1e0"
    project.environment["JUDGE_KEY"] = key
    failure = Reply(stderr="[THINK]A private draft.[/THINK]It crashed.", status=1)
    answer = json.dumps({"reason": f"Asked with {key}.", "verdict": "pass"})
    project.configure(project.scripted(failure, answer, env=["JUDGE_KEY"]))

    view = project.ask(policy=QUICKLY)

    assert view["result"]["output"]["reason"] == "Asked with $JUDGE_KEY."
    assert "It crashed." in flowing(view["attempts"][0]["detail"])
    assert b"private draft" not in stored_bytes(project)
