"""The vendor as Anthropic: messages and their batches."""

import re
import time
from collections import Counter
from datetime import UTC, datetime
from functools import partial

from vendor_account import (
    DAY,
    HOUR,
    MINUTE,
    MOST_MARKS,
    Batch,
    Endpoint,
    Order,
    Part,
    as_lines,
    beyond,
    is_within,
    new_id,
    page_limit,
    page_of,
    require,
)

MODEL = "claude-sonnet-5-5"
MEMBERS = """cache_control container diagnostics inference_geo max_tokens messages metadata model
    output_config service_tier speed stop_sequences stream system thinking tool_choice tools"""
NEWEST_VERSION = "2026-10-21"
VERSIONS = {
    NEWEST_VERSION: MEMBERS.split(),
    "2023-06-01": [*MEMBERS.split(), "temperature", "top_k", "top_p"],
}
LIFETIMES = {"5m": 5 * MINUTE, "1h": HOUR}
ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    429: "rate_limit_error",
    500: "api_error",
    504: "timeout_error",
    529: "overloaded_error",
}
MOST_REQUESTS = 100_000


def error_body(rejected):
    """A code that is one of the broad types is given as the type, and any other as the cause."""
    kind = ERROR_TYPES.get(rejected.status) or ERROR_TYPES[500 if rejected.status > 500 else 400]
    error = {"type": kind, "message": rejected.message}
    if rejected.code in ERROR_TYPES.values():
        error["type"] = rejected.code
    elif rejected.code:
        error["details"] = {"error_code": rejected.code}
    return {"type": "error", "error": error, "request_id": new_id("req_")}


def check_key(headers, key):
    is_right = headers["x-api-key"] == key or headers["Authorization"] == f"Bearer {key}"
    require(is_right, "The API key is wrong.", status=401)
    require(headers["anthropic-version"] in VERSIONS, "anthropic-version is missing or unknown.")


def check_members(body, known):
    for name in body:
        require(name in known, f"{name}: no such member is permitted.")


def check_schema(schema):
    if isinstance(schema, dict):
        is_mixed = isinstance(schema.get("enum"), list) and isinstance(schema.get("type"), list)
        require(not is_mixed, "output_config.format.schema: an enum has a list of types.")
        schema = list(schema.values())
    for inner in schema if isinstance(schema, list) else ():
        check_schema(inner)


def lifetime_of(mark):
    if mark is None:
        return None
    require(mark["type"] == "ephemeral", "cache_control.type is ephemeral.")
    return LIFETIMES[mark.get("ttl", "5m")]


def read_parts(content):
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
    require(blocks, "A message has no content.")
    for block in blocks:
        check_members(block, ("type", "text", "cache_control", "citations"))
        require(block["type"] == "text" and block["text"].strip(), "A text block needs text.")
    return [Part(block["text"], lifetime_of(block.get("cache_control"))) for block in blocks]


def read_message(version, is_batched, body):
    check_members(body, VERSIONS[version])
    require(isinstance(body["model"], str), "model is a string.")
    require(is_within(body["max_tokens"], 1 if is_batched else 0), "max_tokens is out of range.")
    require(not body.get("stream"), "This vendor does not stream.")
    require(not (is_batched and body.get("speed")), "speed is not for batches.")
    require(body["messages"], "There are no messages.")
    if (form := body.get("output_config", {}).get("format")) is not None:
        require(form["type"] == "json_schema", "output_config.format.type is json_schema.")
        check_schema(form["schema"])
    rate = 2 if body.get("speed") == "fast" else 1
    order = Order(body, [], form and form["schema"], [form], body["max_tokens"], rate)
    if body.get("system"):
        order.messages.append(("system", read_parts(body["system"])))
    for message in body["messages"]:
        require(message["role"] in ("user", "assistant", "system"), "There is no such role.")
        order.messages.append((message["role"], read_parts(message["content"])))
    last = order.parts[-1]
    last.lifetime = last.lifetime or lifetime_of(body.get("cache_control"))
    marks = [part.lifetime for part in order.parts if part.lifetime]
    require(len(marks) <= MOST_MARKS, f"At most {MOST_MARKS} blocks may have cache_control.")
    require(marks == sorted(marks, reverse=True), "A ttl of 1h may not follow one of 5m.")
    return order


def write_message(order, output):
    tokens, blocks = output.tokens, []
    if tokens.thinking:
        blocks.append({"type": "thinking", "thinking": "", "signature": "c2lnbmVk"})
    if output.text:
        blocks.append({"type": "text", "text": output.text, "citations": None})
    return {
        "id": new_id("msg_"),
        "type": "message",
        "role": "assistant",
        "model": order.body["model"],
        "content": blocks,
        "stop_reason": "max_tokens" if output.is_cut else "end_turn",
        **dict.fromkeys(("stop_sequence", "stop_details", "container", "diagnostics")),
        "usage": {
            "input_tokens": tokens.plain,
            "cache_read_input_tokens": tokens.read,
            "cache_creation_input_tokens": tokens.written + tokens.written_long,
            "cache_creation": {
                "ephemeral_5m_input_tokens": tokens.written,
                "ephemeral_1h_input_tokens": tokens.written_long,
            },
            "output_tokens": tokens.output,
            "output_tokens_details": {"thinking_tokens": tokens.thinking},
            "service_tier": "batch" if output.is_batched else "standard",
            "speed": order.body.get("speed"),
            **dict.fromkeys(("inference_geo", "server_tool_use")),
        },
    }


def endpoint_for(version, is_batched):
    return Endpoint(partial(read_message, version, is_batched), write_message)


def call(vendor, request):
    endpoint = endpoint_for(request.headers["anthropic-version"], is_batched=False)
    reply, request.to_cache = vendor.sell(endpoint, request.json, request.arrival)
    return reply


def stamp(moment):
    return moment and datetime.fromtimestamp(moment, UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


def get_model(vendor, request, name):
    require(name in vendor.models["anthropic"], f"model: {name}", status=404)
    return {
        "id": name,
        "type": "model",
        "display_name": name,
        "created_at": stamp(1_780_000_000),
        "lifecycle": "active",
        **dict.fromkeys(("capabilities", "deprecated_at", "line", "retires_at")),
        **dict.fromkeys(("max_input_tokens", "max_tokens")),
    }


def result_of(batch, result):
    if result is None:
        return {"type": "canceled" if batch.status == "cancelled" else "expired"}
    if isinstance(result, dict):
        return {"type": "succeeded", "message": result}
    return {"type": "errored", "error": error_body(result)}


def show(vendor, batch):
    counts = Counter(result_of(batch, result)["type"] for result in batch.results.values())
    counts["processing"] = len(batch.requests) - len(batch.results)
    names = ("processing", "succeeded", "errored", "canceled", "expired")
    return {
        "id": batch.id,
        "type": "message_batch",
        "processing_status": "ended" if batch.ended_at else "in_progress",
        "request_counts": {name: counts[name] for name in names},
        "created_at": stamp(batch.created_at),
        "expires_at": stamp(batch.created_at + DAY),
        "ended_at": stamp(batch.ended_at),
        "cancel_initiated_at": stamp(batch.ended_at) if batch.status == "cancelled" else None,
        "archived_at": None,
        "results_url": batch.ended_at and f"{vendor.url}/v1/messages/batches/{batch.id}/results",
    }


def start(vendor, requests, version, is_foreign=False):
    batch = Batch(new_id("msgbatch_"), "anthropic", endpoint_for(version, is_batched=True))
    batch.requests, batch.is_foreign = requests, is_foreign
    return vendor.add_batch(batch)


def add_foreign(vendor, count):
    messages = [{"role": "user", "content": "Another program asks."}]
    body = {"model": MODEL, "max_tokens": 1000, "messages": messages}
    requests = {f"foreign-{number}": body for number in range(count)}
    return start(vendor, requests, NEWEST_VERSION, is_foreign=True)


def end(vendor, batch, finished, status):
    vendor.run_batch(batch, finished, status)


def create(vendor, request):
    """Bad params are not found here: they come back as errored results."""
    body, requests = request.json, {}
    check_members(body, ("requests",))
    items = body.get("requests")
    require(isinstance(items, list) and 1 <= len(items) <= MOST_REQUESTS, "requests: bad length.")
    for number, item in enumerate(items):
        is_whole = isinstance(item, dict) and set(item) == {"custom_id", "params"}
        require(is_whole and isinstance(item["params"], dict), f"requests.{number}: bad members.")
        name = item["custom_id"]
        is_valid = isinstance(name, str) and re.fullmatch(r"[\w-]{1,64}", name, re.ASCII)
        require(is_valid and name not in requests, f"requests.{number}.custom_id: bad or taken.")
        requests[name] = item["params"]
    return show(vendor, start(vendor, requests, request.headers["anthropic-version"]))


def poll(vendor, request, batch_id):
    return show(vendor, vendor.batch_of("anthropic", batch_id))


def list_batches(vendor, request):
    query = request.query
    limit = page_limit(query, 20, 1000)
    step = -1 if "before_id" in query else 1
    cursor = query.get("before_id", query.get("after_id"))
    batches = beyond(cursor, vendor.look_at_batches("anthropic")[::step])
    return page_of([show(vendor, batch) for batch in batches[:limit][::step]], len(batches) > limit)


def ended_batch(vendor, batch_id):
    batch = vendor.batch_of("anthropic", batch_id)
    require(batch.ended_at, f"The batch {batch_id} has not ended.")
    return batch


def results(vendor, request, batch_id):
    batch = ended_batch(vendor, batch_id)
    pairs = batch.results.items()
    return as_lines({"custom_id": name, "result": result_of(batch, one)} for name, one in pairs)


def cancel(vendor, request, batch_id):
    batch = vendor.batch_of("anthropic", batch_id)
    require(not batch.ended_at, f"The batch {batch_id} has ended.")
    shown = show(vendor, batch)
    shown |= {"processing_status": "canceling", "cancel_initiated_at": stamp(time.time())}
    end(vendor, batch, vendor.finished_before_cancel, "cancelled")
    return shown


def delete(vendor, request, batch_id):
    del vendor.batches[ended_batch(vendor, batch_id).id]
    return {"id": batch_id, "message_batch_id": batch_id, "type": "message_batch_deleted"}


PATHS = [
    ("POST", "/v1/messages", "call", call),
    ("GET", "/v1/models/([^/]+)", None, get_model),
    ("POST", "/v1/messages/batches", "create", create),
    ("GET", "/v1/messages/batches", "list", list_batches),
    ("GET", "/v1/messages/batches/([^/]+)", "poll", poll),
    ("GET", "/v1/messages/batches/([^/]+)/results", "results", results),
    ("POST", "/v1/messages/batches/([^/]+)/cancel", "cancel", cancel),
    ("DELETE", "/v1/messages/batches/([^/]+)", "delete", delete),
]
