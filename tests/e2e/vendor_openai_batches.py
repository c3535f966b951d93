"""The vendor as OpenAI: files and batches."""

import contextlib
import json
import time
from dataclasses import dataclass, field
from email.parser import BytesHeaderParser

from vendor_account import (
    DAY,
    HOUR,
    Batch,
    Rejected,
    as_lines,
    beyond,
    is_within,
    new_id,
    page_limit,
    page_of,
    require,
)
from vendor_openai import ENDPOINTS, MODEL, check_members, error_body

CREATE_MEMBERS = "completion_window endpoint input_file_id metadata output_expires_after"
MOST_LINES = 50_000


@dataclass
class File:
    name: str
    purpose: str
    content: bytes
    lifetime: int = 30 * DAY
    is_foreign: bool = False
    id: str = field(default_factory=lambda: new_id("file-"))
    created_at: int = field(default_factory=lambda: int(time.time()))


def add_file(vendor, file):
    vendor.files[file.id] = file
    return file


def file_of(vendor, file_id):
    require(file_id in vendor.files, f"There is no file {file_id}.", "id", status=404)
    return vendor.files[file_id]


def show_file(file):
    return {
        "id": file.id,
        "object": "file",
        "bytes": len(file.content),
        "created_at": file.created_at,
        "expires_at": file.created_at + file.lifetime,
        "filename": file.name,
        "purpose": file.purpose,
        "status": "processed",
        "status_details": None,
    }


def read_form(body, boundary):
    """The file name and the bytes of each field of a multipart form."""
    _, *parts, end = (b"\r\n" + body + b"\r\n").split(b"\r\n--" + boundary)
    require(end.startswith(b"--"), "The form has no closing boundary.")
    fields = {}
    for part in parts:
        head, _, content = part.partition(b"\r\n\r\n")
        headers = BytesHeaderParser().parsebytes(head.lstrip())
        name = headers.get_param("name", header="Content-Disposition")
        fields[name] = headers.get_filename(), content
    return fields


def lifetime_in(expiry):
    is_valid = isinstance(expiry, dict) and expiry.get("anchor") == "created_at"
    require(is_valid and is_within(expiry.get("seconds"), HOUR, 30 * DAY), "The expiry is bad.")
    return expiry["seconds"]


def upload(vendor, request):
    boundary = request.headers.get_boundary()
    is_form = request.headers.get_content_type() == "multipart/form-data"
    require(is_form and boundary and boundary.encode() in request.body, "Send a multipart form.")
    fields = read_form(request.body, boundary.encode())
    check_members(fields, ("file", "purpose", "expires_after[anchor]", "expires_after[seconds]"))
    name, content = fields.pop("file", (None, b""))
    texts = {key: value.decode(errors="replace") for key, (_, value) in fields.items()}
    purpose = texts.pop("purpose", None)
    require(purpose in ("batch", "user_data"), "The purpose is not known.", "purpose")
    require(name and content, "The file is missing or empty.", "file")
    require(purpose != "batch" or name.endswith(".jsonl"), "A batch needs a .jsonl file.", "file")
    file = File(name, purpose, content)
    if texts:
        seconds = texts.get("expires_after[seconds]", "")
        expiry = {"anchor": texts.get("expires_after[anchor]")}
        file.lifetime = lifetime_in(expiry | {"seconds": seconds.isdecimal() and int(seconds)})
    return show_file(add_file(vendor, file))


def list_files(vendor, request):
    query = request.query
    limit = page_limit(query, 10_000, 10_000)
    files = list(vendor.files.values())[:: 1 if query.get("order") == "asc" else -1]
    files = beyond(query.get("after"), files)
    files = [file for file in files if query.get("purpose") in (None, file.purpose)]
    return {"object": "list"} | page_of(list(map(show_file, files[:limit])), len(files) > limit)


def download(vendor, request, file_id):
    return file_of(vendor, file_id).content


def delete_file(vendor, request, file_id):
    del vendor.files[file_of(vendor, file_id).id]
    return {"id": file_id, "object": "file", "deleted": True}


def show(batch):
    succeeded = sum(isinstance(result, dict) for result in batch.results.values())
    failed = len(batch.results) - succeeded
    moments = "in_progress finalizing completed failed expired cancelling cancelled"
    shown = {f"{moment}_at": None for moment in moments.split()} | {
        "id": batch.id,
        "object": "batch",
        "status": batch.status,
        "created_at": int(batch.created_at),
        "expires_at": int(batch.created_at) + DAY,
        "request_counts": {"total": len(batch.requests), "completed": succeeded, "failed": failed},
        **dict.fromkeys(("errors", "metadata", "output_file_id", "error_file_id")),
        **batch.details,
    }
    if batch.ended_at:
        shown[f"{batch.status}_at"] = int(batch.ended_at)
    shown.pop("output_expires_after", None)
    return shown


def is_metadata(pairs):
    return (
        isinstance(pairs, dict)
        and len(pairs) <= 16
        and all(len(key) <= 64 for key in pairs)
        and all(isinstance(value, str) and len(value) <= 512 for value in pairs.values())
    )


def start(vendor, body, is_foreign=False):
    check_members(body, CREATE_MEMBERS.split())
    require(body.get("endpoint") in list(ENDPOINTS), "The endpoint is not known.", "endpoint")
    require(body.get("completion_window") == "24h", "The window is 24h.", "completion_window")
    require(is_metadata(body.get("metadata") or {}), "The metadata is bad.", "metadata")
    require(isinstance(body.get("input_file_id"), str), "Name a file.", "input_file_id")
    if "output_expires_after" in body:
        lifetime_in(body["output_expires_after"])
    batch = Batch(new_id("batch_"), "openai", ENDPOINTS[body["endpoint"]], details=body)
    batch.status, batch.is_foreign = "validating", is_foreign
    return vendor.add_batch(batch)


def add_foreign(vendor, count):
    path = "/v1/chat/completions"
    body = {"model": MODEL, "messages": [{"role": "user", "content": "Another program asks."}]}
    line = {"method": "POST", "url": path, "body": body}
    content = as_lines(line | {"custom_id": f"foreign-{number}"} for number in range(count))
    file = add_file(vendor, File("foreign.jsonl", "batch", content, is_foreign=True))
    return start(
        vendor, {"input_file_id": file.id, "endpoint": path, "completion_window": "24h"}, True
    )


def add_line(requests, text, path):
    try:
        line = json.loads(text.decode())
    except ValueError:
        line = None
    require(isinstance(line, dict), "The line is not a JSON object.", code="invalid_json_line")
    check_members(line, ("custom_id", "method", "url", "body"))
    custom_id, body = line.get("custom_id"), line.get("body")
    require(isinstance(custom_id, str) and custom_id, "No id.", "custom_id", "invalid_custom_id")
    require(custom_id not in requests, "The id is taken.", "custom_id", "duplicate_custom_id")
    require(line.get("method") == "POST", "The method is POST.", "method", "invalid_method")
    require(line.get("url") == path, f"The batch is for {path}.", "url", "mismatched_endpoint")
    require(isinstance(body, dict) and "model" in body, "No model.", "body", "invalid_request")
    model = next(iter(requests.values()), body)["model"]
    require(body["model"] == model, "A batch has one model.", "body.model", "mismatched_model")
    requests[custom_id] = body


def queued_tokens(batch, requests):
    total = 0
    for body in requests.values():
        with contextlib.suppress(Rejected):
            total += batch.endpoint.order_in(body).input_tokens
    return total


def check_queue(vendor, batch, requests):
    if (limit := vendor.queued_token_limit) is None:
        return
    running = [one for one in vendor.batches.values() if one.kind == "openai" and not one.ended_at]
    total = queued_tokens(batch, requests) + sum(queued_tokens(b, b.requests) for b in running)
    require(total <= limit, f"At most {limit} tokens may be queued.", code="token_limit_exceeded")


def validate(vendor, batch):
    file = vendor.files.get(batch.details["input_file_id"])
    requests, line = {}, None
    try:
        is_there = file and file.purpose == "batch"
        require(is_there, "The input file is not there.", "input_file_id", "invalid_request")
        for number, text in enumerate(file.content.removesuffix(b"\n").split(b"\n"), 1):
            line = number
            add_line(requests, text, batch.details["endpoint"])
        line = None
        require(len(requests) <= MOST_LINES, "The file has too many lines.", code="too_many_tasks")
        check_queue(vendor, batch, requests)
    except Rejected as fault:
        error = {"code": fault.code, "message": fault.message, "param": fault.param, "line": line}
        batch.details["errors"] = {"object": "list", "data": [error]}
        batch.status, batch.ended_at = "failed", time.time()
    else:
        batch.details["in_progress_at"] = int(time.time())
        batch.status, batch.requests = "in_progress", requests


def result_line(custom_id, result):
    line = {"id": new_id("batch_req_"), "custom_id": custom_id, "response": None, "error": None}
    if result is None:
        return line | {"error": {"code": "batch_expired", "message": "It did not run in time."}}
    status, body = (
        (200, result) if isinstance(result, dict) else (result.status, error_body(result))
    )
    return line | {"response": {"status_code": status, "request_id": new_id("req_"), "body": body}}


def end(vendor, batch, finished, status):
    vendor.run_batch(batch, finished, status)
    lifetime = batch.details.get("output_expires_after", {"seconds": 30 * DAY})["seconds"]
    for name, succeeded in (("output", True), ("error", False)):
        results = [pair for pair in batch.results.items() if isinstance(pair[1], dict) == succeeded]
        if content := as_lines(result_line(*pair) for pair in results):
            file = File(f"{batch.id}_{name}.jsonl", "batch_output", content, lifetime)
            file.is_foreign = batch.is_foreign
            batch.details[f"{name}_file_id"] = add_file(vendor, file).id


def create(vendor, request):
    return show(start(vendor, request.json))


def poll(vendor, request, batch_id):
    return show(vendor.batch_of("openai", batch_id))


def list_batches(vendor, request):
    limit = page_limit(request.query, 20, 100)
    batches = beyond(request.query.get("after"), vendor.look_at_batches("openai"))
    return {"object": "list"} | page_of(list(map(show, batches[:limit])), len(batches) > limit)


def cancel(vendor, request, batch_id):
    batch = vendor.batch_of("openai", batch_id)
    vendor.validate_batches()
    require(not batch.ended_at, f"A batch that is {batch.status} cannot be cancelled.", status=409)
    batch.details["cancelling_at"] = int(time.time())
    shown = show(batch) | {"status": "cancelling"}
    end(vendor, batch, vendor.finished_before_cancel, "cancelled")
    return shown


PATHS = [
    ("POST", "/v1/files", "upload", upload),
    ("GET", "/v1/files", "list_files", list_files),
    ("GET", "/v1/files/([^/]+)/content", "results", download),
    ("DELETE", "/v1/files/([^/]+)", "delete", delete_file),
    ("POST", "/v1/batches", "create", create),
    ("GET", "/v1/batches", "list", list_batches),
    ("GET", "/v1/batches/([^/]+)", "poll", poll),
    ("POST", "/v1/batches/([^/]+)/cancel", "cancel", cancel),
]
