"""A loopback stand-in for model APIs, services and GitHub, which speaks their documented formats.

One server plays every route of a test, each under a path that starts with the route's name.
"""

import base64
import contextlib
import hmac
import json
import ssl
import subprocess
import threading
import time
from dataclasses import dataclass, field
from http.client import HTTPMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from consumer import SECRET, SIGNING_KEY
from harness import PASS, wait_until
from server import reserve_port

API_KINDS = ("openai", "anthropic")
KEY = "sk-made-up-for-tests-5f2a9c"
MODEL = "model-asked-for"
REPOSITORY = "octo/novel"
# No resolver knows it, so only a proxy can take a request for it.
FAR_HOST = "models.invalid"
REFUSED_KEYWORDS = {"minimum", "maximum", "minLength", "maxLength", "maxItems", "oneOf", "not"}


def words_in(content):
    return "".join(block["text"] for block in content) if isinstance(content, list) else content


@dataclass
class Request:
    route: str
    method: str
    target: str
    headers: HTTPMessage
    body: bytes
    at: float = field(default_factory=time.monotonic)

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def is_anthropic(self):
        return "anthropic-version" in self.headers

    @property
    def is_for_responses(self):
        return urlsplit(self.target).path.endswith("/responses")

    @property
    def prompt(self):
        """The words of the system message, if there is one, and of the user's."""
        messages = self.json["input" if self.is_for_responses else "messages"]
        said = {message["role"]: message["content"] for message in messages}
        system = (self.json if self.is_anthropic else said).get("system")
        return words_in(system), words_in(said["user"])

    @property
    def schema(self):
        """What structured output was asked for, if any."""
        if self.is_anthropic:
            return self.json.get("output_config", {}).get("format", {}).get("schema")
        if self.is_for_responses:
            return self.json.get("text", {}).get("format", {}).get("schema")
        return self.json.get("response_format", {}).get("json_schema", {}).get("schema")

    @property
    def is_signed(self):
        signed = f"{self.headers['webhook-id']}.{self.headers['webhook-timestamp']}.".encode()
        digest = hmac.digest(SIGNING_KEY, signed + self.body, "sha256")
        return self.headers["webhook-signature"] == "v1," + base64.b64encode(digest).decode()


# A reply is a function from a request to (status, headers, body), or to None to hang up.


def raw(status, body=b"", **headers):
    named = {name.replace("_", "-"): value for name, value in headers.items()}
    return lambda _: (status, named, body)


def hangs_up(_):
    return None


def says(text=PASS, end="whole", model=MODEL, usage=(100, 20), thinking=None, reply_id="reply-1"):
    """A model's reply. `end` is whole, truncated, refused, or the provider's own word."""

    def chat_completion():
        message = {"role": "assistant", "content": text, "refusal": None}
        if end == "refused":
            message["refusal"] = "I cannot help with that."
        if thinking:
            message |= {"reasoning_content": thinking, "reasoning": thinking}
        reason = {"whole": "stop", "refused": "stop", "truncated": "length"}.get(end, end)
        choice = {"index": 0, "message": message, "finish_reason": reason}
        counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1]}
        return {"object": "chat.completion", "choices": [choice], "usage": counts}

    def message():
        blocks = [] if text is None else [{"type": "text", "text": text}]
        if thinking:
            blocks[:0] = [
                {"type": "thinking", "thinking": thinking, "signature": "c2ln"},
                {"type": "redacted_thinking", "data": thinking},
            ]
        reason = {"whole": "end_turn", "refused": "refusal", "truncated": "max_tokens"}
        counts = usage and {"input_tokens": usage[0], "output_tokens": usage[1]}
        members = {"content": blocks, "stop_reason": reason.get(end, end), "usage": counts}
        return {"type": "message", "role": "assistant"} | members

    def response():
        parts = [] if text is None else [{"type": "output_text", "text": text, "annotations": []}]
        if end == "refused":
            parts.append({"type": "refusal", "refusal": "I cannot help with that."})
        output = [{"type": "message", "role": "assistant", "content": parts}] if parts else []
        if thinking:
            summary = [{"type": "summary_text", "text": thinking}]
            content = [{"type": "reasoning_text", "text": thinking}]
            output.insert(0, {"type": "reasoning", "summary": summary, "content": content})
        reason = {"whole": None, "refused": None, "truncated": "max_output_tokens"}.get(end, end)
        return {
            "object": "response",
            "status": "incomplete" if reason else "completed",
            "incomplete_details": reason and {"reason": reason},
            "error": None,
            "output": output,
            "usage": usage and {"input_tokens": usage[0], "output_tokens": usage[1]},
        }

    def reply(request):
        openai_format = response if request.is_for_responses else chat_completion
        body = message() if request.is_anthropic else openai_format()
        return 200, {}, {"id": reply_id, "model": model} | body

    return reply


def amended(reply, **members):
    """The reply, with these members in its body."""

    def with_members(request):
        status, headers, body = reply(request)
        return status, headers, body | members

    return with_members


def error(status, message="Something went wrong.", code="api_error", **headers):
    def reply(request):
        body = {"error": {"type": code, "message": message, "code": code, "param": None}}
        if request.is_anthropic:
            body = {"type": "error", "error": {"type": code, "message": message}}
        return raw(status, body, **headers)(request)

    return reply


def rate_limited(**headers):
    return error(429, "Rate limit reached.", "rate_limit_exceeded", **headers)


def out_of_quota(request):
    if not request.is_anthropic:
        return error(429, "You exceeded your current quota.", "insufficient_quota")(request)
    details = {"error_code": "enforced_spend_limit_reached"}
    cause = {"type": "rate_limit_error", "message": "The monthly cap is hit.", "details": details}
    return 429, {}, {"type": "error", "error": cause}


def keywords_in(schema):
    if isinstance(schema, list):
        return set().union(*map(keywords_in, schema))
    if isinstance(schema, dict):
        return set(schema) | keywords_in(list(schema.values()))
    return set()


def objection_to(request, kind):
    """The reply with which a real server would turn this request away, if it would."""
    if kind == "service":
        return None if request.method == "GET" or request.is_signed else error(401)
    header, key = ("x-api-key", KEY) if kind == "anthropic" else ("Authorization", f"Bearer {KEY}")
    if request.headers[header] != key:
        return error(401, f"Incorrect API key provided: {request.headers[header]}")
    paths = {
        "responses": {"POST": "/v1/responses", "GET": "/v1/models"},
        "openai": {"POST": "/v1/chat/completions", "GET": "/v1/models"},
        "anthropic": {"POST": "/v1/messages", "GET": f"/v1/models/{MODEL}"},
        "github": {"POST": f"/repos/{REPOSITORY}/dispatches", "GET": f"/repos/{REPOSITORY}"},
    }
    if urlsplit(request.target).path != f"/{request.route}{paths[kind][request.method]}":
        return error(404, "Not found.")
    if request.method == "POST" and (refused := keywords_in(request.schema) & REFUSED_KEYWORDS):
        return error(400, f"The schema has keywords that are not supported: {sorted(refused)}")
    return None


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        route = urlsplit(self.path).path.split("/")[1]
        request = Request(route, self.command, self.path, self.headers, body)
        if reply := self.server.provider.reply_to(request):
            self.send(*reply)

    do_GET = do_POST

    def do_CONNECT(self):
        """As a proxy, it is also the server at the far end of the tunnel."""
        provider = self.server.provider
        provider.tunnels.append(self.path)
        self.send_response(provider.tunnel_status)
        self.end_headers()
        if provider.tunnel_status == 200:
            with provider.tls.wrap_socket(self.connection, server_side=True) as tunnel:
                Handler(tunnel, self.client_address, self.server)

    def send(self, status, headers, body):
        if not isinstance(body, str | bytes):
            body = json.dumps(body)
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        usual = {"Content-Type": "application/json", "Content-Length": len(body)}
        for name, value in (usual | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Listener(ThreadingHTTPServer):
    request_queue_size = 1024
    tls = None

    def finish_request(self, request, client_address):
        # Tests kill the caller, and make it distrust this server.
        with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
            if self.tls:
                request = stack.enter_context(self.tls.wrap_socket(request, server_side=True))
            super().finish_request(request, client_address)


class Provider:
    def __init__(self, project):
        self.project = project
        self.tunnels = []
        self.tunnel_status = 200
        self.tls = None
        self._requests = []
        self._kinds = {}
        self._scripts = {}
        self._lock = threading.Lock()
        self._let_go = threading.Event()
        self._nobody = reserve_port()
        self._http = Listener(("127.0.0.1", 0), Handler)
        self._http.provider = self
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.dead_url = f"http://127.0.0.1:{self._nobody.getsockname()[1]}"
        project.environment |= {"MODEL_KEY": KEY, "SERVICE_SECRET": SECRET}

    def route(self, kind, *replies, name=None, **settings):
        """A route that gives these replies in turn. A setting of None is left out."""
        name = name or kind
        url = f"{self.url}/{name}"
        keyed = {"base_url": url, "api_key_env": "MODEL_KEY"}
        own, usual_reply = {
            "openai": (keyed | {"base_url": f"{url}/v1", "model": MODEL}, says()),
            "anthropic": (keyed | {"model": MODEL}, says()),
            "service": ({"url": url, "secret_env": "SERVICE_SECRET"}, raw(200, PASS)),
            "github": (keyed | {"repository": REPOSITORY, "caller": "workflow"}, raw(204)),
        }[kind]
        self._kinds[name] = "responses" if settings.get("api") == "responses" else kind
        self.script(name, *replies or [usual_reply])
        route = {"name": name, "kind": kind, "classes": ["reviewer"]} | own | settings
        return {setting: value for setting, value in route.items() if value is not None}

    def script(self, name, *replies):
        """The route's next replies, of which the last is repeated."""
        with self._lock:
            self._scripts[name] = list(replies)

    def held(self, reply):
        """A reply that waits for `let_go`."""
        return lambda request: self._let_go.wait() and reply(request)

    def let_go(self):
        self._let_go.set()

    def reply_to(self, request):
        with self._lock:
            self._requests.append(request)
            reply = objection_to(request, self._kinds.get(request.route, "service"))
            if reply is None and request.method == "GET":
                reply = raw(200, {"id": MODEL, "data": [{"id": MODEL}]})
            if reply is None:
                script = self._scripts[request.route]
                reply = script.pop(0) if len(script) > 1 else script[0]
        return reply(request)

    def requests(self, route=None):
        with self._lock:
            return [request for request in self._requests if route in (None, request.route)]

    def await_requests(self, count, route=None):
        wait_until(lambda: len(self.requests(route)) >= count, f"{count} requests to a provider")
        return self.requests(route)

    def make_certificate(self, names):
        """Writes cert.pem, which is its own issuer, beside the config."""
        recipe = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1"
        recipe += f" -subj /CN=provider -addext subjectAltName={names}"
        recipe += " -keyout key.pem -out cert.pem"
        folder = self.project.folder
        subprocess.run(recipe.split(), cwd=folder, check=True, capture_output=True)
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(folder / "cert.pem", folder / "key.pem")

    def speak_tls(self, names="IP:127.0.0.1"):
        """Before any route is made."""
        self.make_certificate(names)
        self._http.tls = self.tls
        self.url = self.url.replace("http:", "https:")

    def close(self):
        self.let_go()
        self._http.shutdown()
        self._http.server_close()
        self._nobody.close()


def stored_bytes(project):
    """All that is in the data folder."""
    files = [path for path in project.database.parent.rglob("*") if path.is_file()]
    assert files
    return b"".join(path.read_bytes() for path in files)


def flowing(text):
    """Text for people, without the line breaks that fit it to a screen."""
    return " ".join(text.split())
