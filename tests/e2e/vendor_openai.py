"""The vendor as OpenAI: chat completions and Responses. Every model caches as GPT-5.6 does."""

import re
import time
from fractions import Fraction

from vendor_account import (
    HOUR,
    MINUTE,
    MOST_MARKS,
    Endpoint,
    Order,
    Part,
    is_within,
    new_id,
    require,
)

MODEL = "gpt-5.6"
COMMON_MEMBERS = """metadata model moderation parallel_tool_calls prompt_cache_key
    prompt_cache_options prompt_cache_retention safety_identifier service_tier store stream
    stream_options temperature tool_choice tools top_logprobs top_p user"""
CHAT_MEMBERS = f"""{COMMON_MEMBERS} audio frequency_penalty function_call functions logit_bias
    logprobs max_completion_tokens max_tokens messages modalities n prediction presence_penalty
    reasoning_effort response_format seed stop verbosity web_search_options""".split()
RESPONSES_MEMBERS = f"""{COMMON_MEMBERS} access_programs background background_options
    context_management conversation image include input instructions max_output_tokens
    max_tool_calls previous_response_id prompt reasoning storage_routing text truncation""".split()
# The price of twelve hours is not known, so it is billed as a long write.
LIFETIMES = {"30m": 30 * MINUTE, "12h": 12 * HOUR}
TIER_RATES = {"default": 1, "scale": 1, "flex": Fraction(1, 2), "priority": 2, "fast": 2}


def error_body(rejected):
    kind = "server_error" if rejected.status >= 500 else "invalid_request_error"
    if rejected.status == 429:
        kind = "insufficient_quota" if rejected.code == "insufficient_quota" else "requests"
    error = {"message": rejected.message, "param": rejected.param, "code": rejected.code}
    return {"error": error | {"type": kind}}


def check_key(headers, key):
    is_right = headers["Authorization"] == f"Bearer {key}"
    require(is_right, "The API key is wrong.", code="invalid_api_key", status=401)


def check_members(body, known):
    for name in body:
        require(name in known, f"Unknown parameter: '{name}'.", name, "unknown_parameter")


def tier_of(body):
    tier = body.get("service_tier")
    return "default" if tier in (None, "auto") else tier


def read_part(part, part_type, usual_ttl):
    require(part["type"] == part_type, f"A content part here has the type {part_type}.")
    require(isinstance(part["text"], str), "A content part's text is a string.")
    check_members(part, ("type", "text", "prompt_cache_breakpoint"))
    if (mark := part.get("prompt_cache_breakpoint")) is None:
        return Part(part["text"])
    require(mark["mode"] == "explicit", "A breakpoint's mode is explicit.")
    return Part(part["text"], LIFETIMES[mark.get("ttl", usual_ttl)])


def read_order(body, messages, part_type, form, effort, limit):
    require(isinstance(body["model"], str), "model is a string.", "model")
    require(not body.get("stream"), "This vendor does not stream.", "stream")
    require(tier_of(body) in TIER_RATES, "There is no such tier.", "service_tier")
    options = {"mode": "implicit", "ttl": "30m"} | body.get("prompt_cache_options", {})
    require(options["mode"] in ("implicit", "explicit"), "No such mode.", "prompt_cache_options")
    schema = form["schema"] if form is not None else None
    if form is not None:
        require(re.fullmatch(r"[\w-]{1,64}", form["name"], re.ASCII), "The schema's name is bad.")
    setup = [form, effort, body.get("prompt_cache_key")]
    order = Order(body, [], schema, setup, limit, TIER_RATES[tier_of(body)])
    for message in messages:
        role, content = message["role"], message["content"]
        require(role in ("system", "developer", "user", "assistant"), f"No such role: {role}.")
        parts = [{"type": part_type, "text": content}] if isinstance(content, str) else content
        require(parts, "A message has no content.")
        order.messages.append((role, [read_part(one, part_type, options["ttl"]) for one in parts]))
    require(order.parts, "There is no input.")
    marks = sum(part.lifetime is not None for part in order.parts)
    require(marks <= MOST_MARKS, f"At most {MOST_MARKS} breakpoints are allowed, not {marks}.")
    of_user = [parts[-1] for role, parts in order.messages if role == "user"]
    if options["mode"] == "implicit" and of_user:
        of_user[-1].lifetime = of_user[-1].lifetime or LIFETIMES[options["ttl"]]
    return order


def read_chat(body):
    check_members(body, CHAT_MEMBERS)
    if re.match(r"gpt-[5-9]|o\d", body["model"]):
        advice = "This model does not take max_tokens. Send max_completion_tokens."
        require("max_tokens" not in body, advice, "max_tokens", "unsupported_parameter")
    ttl = body.get("prompt_cache_options", {}).get("ttl", "30m")
    require(ttl == "30m", "The only lifetime here is 30m.", "prompt_cache_options.ttl")
    limit = body.get("max_completion_tokens", body.get("max_tokens"))
    require(limit is None or is_within(limit, 1), "The least is 1.", "max_completion_tokens")
    form = body.get("response_format", {"type": "text"})
    form = form["json_schema"] if form["type"] == "json_schema" else None
    return read_order(body, body["messages"], "text", form, body.get("reasoning_effort"), limit)


def read_response(body):
    check_members(body, RESPONSES_MEMBERS)
    limit = body.get("max_output_tokens")
    require(limit is None or is_within(limit, 16), "The least is 16.", "max_output_tokens")
    messages = body["input"]
    if isinstance(messages, str):
        messages = [{"role": "user", "content": messages}]
    if (instructions := body.get("instructions")) is not None:
        require(isinstance(instructions, str), "instructions is a string.", "instructions")
        messages = [{"role": "developer", "content": instructions}, *messages]
    form = body.get("text", {}).get("format", {"type": "text"})
    form = form if form["type"] == "json_schema" else None
    effort = (body.get("reasoning") or {}).get("effort")
    return read_order(body, messages, "input_text", form, effort, limit)


def usage_of(tokens, input_name, output_name):
    written = tokens.written + tokens.written_long
    return {
        input_name: tokens.input,
        f"{input_name}_details": {"cached_tokens": tokens.read, "cache_write_tokens": written},
        output_name: tokens.output,
        f"{output_name}_details": {"reasoning_tokens": tokens.thinking},
        "total_tokens": tokens.input + tokens.output,
    }


def write_chat(order, output):
    message = {"role": "assistant", "content": output.text, "refusal": None, "annotations": []}
    reason = "length" if output.is_cut else "stop"
    return {
        "id": new_id("chatcmpl-"),
        "object": "chat.completion",
        "created": int(time.time()),
        "model": order.body["model"],
        "choices": [{"index": 0, "message": message, "logprobs": None, "finish_reason": reason}],
        "service_tier": tier_of(order.body),
        "system_fingerprint": None,
        "usage": usage_of(output.tokens, "prompt_tokens", "completion_tokens"),
    }


def write_response(order, output):
    body, items = order.body, []
    status = "incomplete" if output.is_cut else "completed"
    if output.tokens.thinking:
        items.append({"id": new_id("rs_"), "type": "reasoning", "summary": []})
    if output.text or not output.is_cut:
        part = {"type": "output_text", "text": output.text, "annotations": [], "logprobs": []}
        message = {"id": new_id("msg_"), "type": "message", "role": "assistant", "status": status}
        items.append(message | {"phase": "final_answer", "content": [part]})
    echoed = {
        "instructions": None,
        "max_output_tokens": None,
        "metadata": {},
        "parallel_tool_calls": True,
        "reasoning": None,
        "temperature": 1.0,
        "text": {"format": {"type": "text"}},
        "tool_choice": "auto",
        "tools": [],
        "top_p": 1.0,
        "truncation": "disabled",
    }
    return {name: body.get(name, usual) for name, usual in echoed.items()} | {
        "id": new_id("resp_"),
        "object": "response",
        "created_at": int(time.time()),
        "model": body["model"],
        "status": status,
        "error": None,
        "incomplete_details": {"reason": "max_output_tokens"} if output.is_cut else None,
        "output": items,
        "service_tier": tier_of(body),
        "usage": usage_of(output.tokens, "input_tokens", "output_tokens"),
    }


ENDPOINTS = {
    "/v1/chat/completions": Endpoint(read_chat, write_chat),
    "/v1/responses": Endpoint(read_response, write_response),
}


def call(vendor, request, path):
    reply, request.to_cache = vendor.sell(ENDPOINTS[path], request.json, request.arrival)
    return reply


def list_models(vendor, request):
    usual = {"object": "model", "created": 1_780_000_000, "owned_by": "system"}
    return {"object": "list", "data": [usual | {"id": name} for name in vendor.models["openai"]]}


PATHS = [
    ("POST", "(/v1/chat/completions|/v1/responses)", "call", call),
    ("GET", "/v1/models", None, list_models),
]
