"""Holds traffic with OpenAI and Anthropic to the types of their official SDKs.

Pydantic would let too much by: the SDKs' models keep unknown members, and it checks an Iterable
only when that is read. So this walks the annotations itself.

A path may have a query. A body is what was on the wire, or the JSON value that it stands for.
"""

import collections.abc
import functools
import json
import re
import types
from datetime import datetime
from typing import (
    Annotated,
    Any,
    Generic,
    Literal,
    NotRequired,
    Required,
    TypeVar,
    Union,
    get_args,
    get_origin,
)
from urllib.parse import parse_qsl, urlsplit

import anthropic.types
import anthropic.types.messages as batches
import openai.types
import openai.types.file_create_params
import pydantic
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from anthropic.types.shared.error_details import ErrorDetails
from openai.types.chat import ChatCompletion
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses import Response
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from typing_extensions import TypeAliasType, TypedDict, get_type_hints, is_typeddict
from vendor_openai_batches import read_form

Item = TypeVar("Item")
# Anthropic's params types list these, but the SDK sends them as headers.
HEADER_PARAMS = {"workspace_id", "user_profile_id"}


class Misfit(AssertionError):
    def __init__(self, where, problem):
        super().__init__(f"{where}: {problem}")
        self.depth = len(re.findall(r"[.\[]", where))
        self.is_of_tag = where.endswith((".type", ".role"))


# The SDKs have no types for the envelopes below, or only for the members that they read.


class Nothing(TypedDict):
    pass


class Page(TypedDict, Generic[Item]):
    data: list[Item]
    first_id: str | None
    last_id: str | None
    has_more: bool


class OpenAIPage(Page[Item]):
    object: Literal["list"]


class ModelList(TypedDict):
    object: Literal["list"]
    data: list[openai.types.Model]


class OpenAIError(TypedDict):
    error: openai.types.ErrorObject


class Form(TypedDict):
    purpose: openai.types.FilePurpose
    expires_after: NotRequired[openai.types.file_create_params.ExpiresAfter]


class ChatLine(TypedDict):
    custom_id: str
    method: Literal["POST"]
    url: Literal["/v1/chat/completions"]
    body: CompletionCreateParamsNonStreaming


class ResponsesLine(TypedDict):
    custom_id: str
    method: Literal["POST"]
    url: Literal["/v1/responses"]
    body: ResponseCreateParamsNonStreaming


class LineResponse(TypedDict):
    status_code: int
    request_id: str
    body: ChatCompletion | Response | OpenAIError


class LineError(TypedDict):
    code: str
    message: str


class ResultLine(TypedDict):
    id: str
    custom_id: str
    response: LineResponse | None
    error: LineError | None


class Lines(Generic[Item]):
    """JSONL."""


InputLine = ChatLine | ResponsesLine
BATCH = "/v1/messages/batches/[^/]+"
OPERATIONS = {
    "POST /v1/chat/completions": (CompletionCreateParamsNonStreaming, ChatCompletion),
    "POST /v1/responses": (ResponseCreateParamsNonStreaming, Response),
    "GET /v1/models": (Nothing, ModelList),
    "POST /v1/files": (openai.types.FileCreateParams, openai.types.FileObject),
    "GET /v1/files": (openai.types.FileListParams, OpenAIPage[openai.types.FileObject]),
    "GET /v1/files/[^/]+/content": (Nothing, Lines[ResultLine | InputLine]),
    "DELETE /v1/files/[^/]+": (Nothing, openai.types.FileDeleted),
    "POST /v1/batches": (openai.types.BatchCreateParams, openai.types.Batch),
    "GET /v1/batches": (openai.types.BatchListParams, OpenAIPage[openai.types.Batch]),
    "GET /v1/batches/[^/]+": (Nothing, openai.types.Batch),
    "POST /v1/batches/[^/]+/cancel": (Nothing, openai.types.Batch),
    "POST /v1/messages": (MessageCreateParamsNonStreaming, anthropic.types.Message),
    "GET /v1/models/[^/]+": (Nothing, anthropic.types.ModelInfo),
    "POST /v1/messages/batches": (batches.BatchCreateParams, batches.MessageBatch),
    "GET /v1/messages/batches": (batches.BatchListParams, Page[batches.MessageBatch]),
    f"GET {BATCH}": (Nothing, batches.MessageBatch),
    f"GET {BATCH}/results": (Nothing, Lines[batches.MessageBatchIndividualResponse]),
    f"POST {BATCH}/cancel": (Nothing, batches.MessageBatch),
    f"DELETE {BATCH}": (Nothing, batches.DeletedMessageBatch),
}


def insist(condition, where, problem):
    if not condition:
        raise Misfit(where, problem)


@functools.cache
def members_of(record):
    """The type of each member of a TypedDict or a model, and the names of those it must have."""
    if not is_typeddict(record):
        record.model_rebuild()
        fields = {field.alias or name: field for name, field in record.model_fields.items()}
        required = {name for name, field in fields.items() if field.is_required()}
        return {name: field.annotation for name, field in fields.items()}, required
    hints = get_type_hints(record, include_extras=True)
    # The SDKs' annotations are strings, so __required_keys__ overlooks Required.
    marked = {name for name, hint in hints.items() if get_origin(hint) is Required}
    shown = {name: hint for name, hint in hints.items() if name not in HEADER_PARAMS}
    is_anthropic = record.__module__.startswith("anthropic")
    return shown if is_anthropic else hints, marked | record.__required_keys__


def check_record(value, record, where):
    insist(isinstance(value, dict), where, f"{value!r:.60} is not an object")
    members, required = members_of(record)
    if record in get_args(get_args(anthropic.types.ErrorObject)[0]):
        # Only the SDK's exceptions declare it.
        members = members | {"details": ErrorDetails}
    # Tags go first, so that the wrong branch of a union fails early and can be told apart.
    for name in sorted(value, key=lambda name: name not in ("type", "role", "url", "error_code")):
        insist(name in members, f"{where}.{name}", f"{record.__name__} has no such member")
        check(value[name], members[name], f"{where}.{name}")
    for name in required:
        insist(name in value, f"{where}.{name}", f"{record.__name__} needs this member")


def check_union(value, branches, where):
    misfits = []
    for branch in branches:
        try:
            return check(value, branch, where)
        except Misfit as misfit:
            misfits.append(misfit)
    raise max(misfits, key=lambda misfit: (misfit.depth, not misfit.is_of_tag))


def check(value, hint, where):
    origin, arguments = get_origin(hint), get_args(hint)
    if isinstance(hint, TypeAliasType):
        check(value, hint.__value__, where)
    elif origin in (Annotated, Required, NotRequired):
        check(value, arguments[0], where)
    elif origin in (Union, types.UnionType):
        check_union(value, arguments, where)
    elif origin is Literal:
        is_listed = any(type(value) is type(one) and value == one for one in arguments)
        insist(is_listed, where, f"{value!r:.60} is not one of {arguments!r:.200}")
    elif origin in (Page, OpenAIPage):
        check_record(value, origin, where)
        check(value["data"], list[arguments[0]], f"{where}.data")
    elif origin in (dict, collections.abc.Mapping):
        insist(isinstance(value, dict), where, f"{value!r:.60} is not an object")
        for name, member in value.items():
            check(member, arguments[1], f"{where}.{name}")
    elif origin in (list, Lines, collections.abc.Iterable, collections.abc.Sequence):
        insist(isinstance(value, list), where, f"{value!r:.60} is not a list")
        for index, item in enumerate(value):
            check(item, arguments[0], f"{where}[{index}]")
    elif hint is datetime:
        form = r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)"
        insist(re.fullmatch(form, str(value)), where, f"{value!r:.60} is not an RFC 3339 time")
    elif hint in (str, int, float, bool, type(None)):
        is_right = type(value) is hint or (hint is float and type(value) is int)
        insist(is_right, where, f"{value!r:.60} is not of type {hint.__name__}")
    elif is_typeddict(hint) or (isinstance(hint, type) and issubclass(hint, pydantic.BaseModel)):
        check_record(value, hint, where)
    elif hint not in (object, Any, Item):
        raise NotImplementedError(f"{where}: there is no check for {hint}")


def parsed(body, where, has_lines=False):
    if not isinstance(body, str | bytes):
        return body
    body = body.encode() if isinstance(body, str) else body
    try:
        if has_lines:
            return [json.loads(line.decode()) for line in body.splitlines()]
        return json.loads(body.decode())
    except ValueError as error:
        raise Misfit(where, f"not JSON: {error}") from error


def from_texts(pairs):
    """A query or a form as the params that it was made from. `a[b]` is member b of a."""
    params = {}
    for key, text in pairs:
        outer, _, inner = key.rstrip("]").partition("[")
        holder, name = (params.setdefault(outer, {}), inner) if inner else (params, outer)
        holder[name] = int(text) if name in ("limit", "seconds") and text.isdecimal() else text
    return params


def check_upload(body):
    first_line = body.partition(b"\r\n")[0]
    is_form = first_line.startswith(b"--") and body.rstrip().endswith(first_line + b"--")
    insist(is_form, "form", "not multipart")
    fields = read_form(body, first_line[2:])
    name, content = fields.pop("file", (None, None))
    insist(name, "form.file", "no file with a name")
    params = from_texts((key, value.decode()) for key, (_, value) in fields.items())
    check(params, Form, "form")
    if params["purpose"] == "batch":
        check(parsed(content, "file", has_lines=True), Lines[InputLine], "file")


def types_for(method, path):
    operation = f"{method} {urlsplit(path).path}"
    for pattern, pair in OPERATIONS.items():
        if re.fullmatch(pattern, operation):
            return pair
    raise Misfit(operation, "no such operation is known")


def check_request(method, path, body):
    """Raises Misfit unless the SDK's types allow this request. Streaming is not allowed."""
    params, _ = types_for(method, path)
    query = from_texts(parse_qsl(urlsplit(path).query, keep_blank_values=True))
    check(query, params if method == "GET" else Nothing, "query")
    if params is openai.types.FileCreateParams:
        check_upload(body)
    else:
        check(parsed(body or {}, "body"), Nothing if method == "GET" else params, "body")


def check_reply(method, path, status, body):
    """Raises Misfit unless the SDK's types allow this reply."""
    _, model = types_for(method, path)
    if status >= 400:
        is_anthropic = path.startswith(("/v1/messages", "/v1/models/"))
        model = anthropic.types.ErrorResponse if is_anthropic else OpenAIError
    check(parsed(body, "reply", has_lines=get_origin(model) is Lines), model, "reply")


def check_traffic(vendor):
    for request in vendor.requests:
        check_request(request.method, request.path, request.body)
    for reply in vendor.replies:
        check_reply(*reply)
