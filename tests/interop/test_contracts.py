"""Contracts that Pydantic and Zod write work as they are, over an `openai` route."""

import json
from typing import NamedTuple

import pydantic_contracts
import pytest
from jsonschema import Draft202012Validator
from packages import run_script
from providers import chat_completion

PLACE = {"line": 9, "quote": "Tobias laughed"}
STAMP = {
    "id": "3f2b8c1e-5d4a-4b6f-9a7e-0c1d2e3f4a5b",
    "at": "2026-01-02T03:04:05Z",
    "by": "mira@example.com",
}


class Case(NamedTuple):
    valid: dict
    # Where it can, this breaks a rule that the provider is not sent.
    change: dict
    broken_at: str
    mode: str | None = "strict"


CASES = {
    "nested": Case({"first": PLACE, "others": [PLACE]}, {"others": [PLACE] * 4}, "/others"),
    "optional": Case({}, {"score": 1.5}, "/score", mode="lax"),
    "nullable": Case({"note": None, "place": None}, {"place": PLACE | {"line": 0}}, "/place"),
    "unions": Case(
        {
            "chapter": "three",
            "faults": [
                {"kind": "slip", "place": PLACE},
                {"kind": "gap", "after": PLACE, "words": 12},
            ],
        },
        {"faults": [{"kind": "gap", "place": PLACE}]},
        "/faults/0",
    ),
    "enums": Case({"severity": 2, "tone": None}, {"severity": 4}, "/severity"),
    "formats": Case(STAMP | {"code": "A12"}, {"code": "a12"}, "/code"),
    "map": Case({"counts": {"fog": 2}}, {"counts": {"fog": "two"}}, "/counts", mode=None),
    "tuple": Case({"span": [1, "end"]}, {"span": ["end", 1]}, "/span/0", mode=None),
    "recursive": Case(
        {"thread": {"text": "Why?", "replies": [{"text": "Fog.", "replies": []}]}},
        {"thread": {"text": "Why?", "replies": [{"replies": []}]}},
        "/thread/replies/0",
        mode=None,
    ),
}

# What OpenAI's strict mode and Anthropic's structured output both document.
PORTABLE = {
    "type",
    "description",
    "enum",
    "anyOf",
    "items",
    "properties",
    "required",
    "additionalProperties",
}


def assert_portable(schema, strict, depth=1):
    assert set(schema) <= PORTABLE
    assert depth <= 10
    assert ("anyOf" in schema) != ("type" in schema)
    assert not any(isinstance(choice, dict | list) for choice in schema.get("enum", []))
    inner = list(schema.get("anyOf", []))
    types = schema.get("type", [])
    if "object" in types:
        assert schema["additionalProperties"] is False
        assert not strict or set(schema["required"]) == set(schema["properties"])
        inner += schema["properties"].values()
    if "array" in types:
        inner.append(schema["items"])
    for each in inner:
        assert_portable(each, strict, depth + 1)


@pytest.fixture(scope="module")
def contracts():
    return {"pydantic": pydantic_contracts.CONTRACTS} | run_script("zod_contracts.js")


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("writer", ["pydantic", "zod", "zod-defs", "zod-draft-7"])
def test_a_generated_contract_is_reduced_for_the_provider_and_enforced_whole(
    project, mock, contracts, writer, name
):
    case = CASES[name]
    valid = {"verdict": "pass"} | case.valid
    route = {"name": "model", "kind": "openai", "classes": ["reviewer"], "model": "any"}
    project.configure(route | {"base_url": f"{mock.url}/v1"})
    mock.give(*(chat_completion(json.dumps(each)) for each in (valid | case.change, valid)))

    view = project.ask(return_contract=contracts[writer][name], policy={"backoff_ms": 0})

    assert view["result"]["output"] == valid
    refused, _ = view["attempts"]
    assert refused["status"] == "invalid"
    assert case.broken_at in refused["detail"]

    request = mock.requests[0].json
    *_, contract_in_prompt = request["messages"][0]["content"].split("\n")
    assert json.loads(contract_in_prompt) == contracts[writer][name]
    if case.mode is None:
        assert "response_format" not in request
        return
    sent = request["response_format"]["json_schema"]
    assert sent["strict"] is (case.mode == "strict")
    assert sent["schema"]["type"] == "object"
    assert_portable(sent["schema"], sent["strict"])
    Draft202012Validator.check_schema(sent["schema"])
    Draft202012Validator(sent["schema"]).validate(valid)
