"""A loopback server that notes what it is sent, and the replies of providers for it to give."""

import contextlib
import json
import re
import ssl
import subprocess
import threading
import uuid
from dataclasses import dataclass, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SERVED_MODEL = "the-model-that-answered"
USAGE = {"input_tokens": 4321, "output_tokens": 45}


@dataclass
class Request:
    path: str
    headers: dict
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def whole(self):
        return f"{self.path}\n{self.headers}\n{self.body.decode()}"


@dataclass
class Response:
    body: str = ""
    status: int = 200
    media_type: str = "application/json"

    def without_its_end(self):
        """A stream that stops before the events that close it."""
        end = re.search("event: (message_delta|response.completed)", self.body).start()
        return replace(self, body=self.body[:end])


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.mock.take(Request(self.path, headers, body))
        with contextlib.suppress(ConnectionError):
            self.send_response(response.status)
            self.send_header("Content-Type", response.media_type)
            self.send_header("Content-Length", len(response.body.encode()))
            self.end_headers()
            self.wfile.write(response.body.encode())

    def log_message(self, *_):
        pass


class Mock:
    def __init__(self):
        self.requests = []
        self._responses = [Response(status=500)]
        self._lock = threading.Lock()
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._http.mock = self
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.01,), daemon=True).start()

    def secure(self, folder):
        """From now on it speaks TLS. Returns the file of its self-made issuer."""
        issuer, certificate, key = (folder / name for name in ("ca.pem", "mock.pem", "mock.key"))
        make = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256"]
        of_issuer = ["-subj", "/CN=issuer", "-keyout", folder / "ca.key", "-out", issuer]
        of_mock = ["-subj", "/CN=mock", "-keyout", key, "-out", certificate]
        of_mock += ["-CA", issuer, "-CAkey", folder / "ca.key"]
        of_mock += ["-addext", "subjectAltName=IP:127.0.0.1"]
        of_mock += ["-addext", "basicConstraints=CA:FALSE"]
        for arguments in (of_issuer, of_mock):
            subprocess.run([*make, "-nodes", *arguments], check=True, capture_output=True)
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(certificate, key)
        self._http.socket = context.wrap_socket(self._http.socket, server_side=True)
        self.url = self.url.replace("http:", "https:")
        return issuer

    def give(self, *responses):
        """It gives these in turn, and then repeats the last."""
        self._responses = list(responses)

    def take(self, request):
        with self._lock:
            self.requests.append(request)
            return self._responses.pop(0) if self._responses[1:] else self._responses[0]

    def close(self):
        self._http.shutdown()
        self._http.server_close()


def stream_of(events):
    body = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return Response(body, media_type="text/event-stream")


def chat_completion(text):
    choice = {"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
    return Response(json.dumps({"id": "chatcmpl-1", "model": SERVED_MODEL, "choices": [choice]}))


class Messages:
    """Anthropic's Messages API, streamed. `claude` offers the schema as a tool."""

    ERRORS = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}

    def answer(self, output, thinking=None):
        blocks = [self._call("StructuredOutput", output)]
        if thinking:
            thought = {"type": "thinking", "thinking": "", "signature": "c2lnbmVk"}
            blocks.insert(0, (thought, {"type": "thinking_delta", "thinking": thinking}))
        return self._message(blocks, "tool_use")

    def prose(self, text, stop_reason="end_turn"):
        block = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
        return self._message([block], stop_reason)

    def refusal(self):
        return self._message([], "refusal")

    def truncated(self, text):
        return self.prose(text, "max_tokens")

    def error(self, status, message="It went wrong."):
        error = {"type": self.ERRORS.get(status, "api_error"), "message": message}
        return Response(json.dumps({"type": "error", "error": error}), status)

    def out_of_credit(self):
        return self.error(400, "Your credit balance is too low to access the Anthropic API.")

    def shell_call(self, command):
        return self._message([self._call("Bash", json.dumps({"command": command}))], "tool_use")

    def _call(self, name, arguments):
        call = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": name, "input": {}}
        return call, {"type": "input_json_delta", "partial_json": arguments}

    def _message(self, blocks, stop_reason):
        message = {
            "id": f"msg_{uuid.uuid4().hex}",
            "type": "message",
            "role": "assistant",
            "model": SERVED_MODEL,
            "content": [],
            "usage": USAGE | {"output_tokens": 1},
        }
        events = [{"type": "message_start", "message": message}]
        for index, (block, delta) in enumerate(blocks):
            events += [
                {"type": "content_block_start", "index": index, "content_block": block},
                {"type": "content_block_delta", "index": index, "delta": delta},
                {"type": "content_block_stop", "index": index},
            ]
        end = {"type": "message_delta", "delta": {"stop_reason": stop_reason}, "usage": USAGE}
        return stream_of([*events, end, {"type": "message_stop"}])


class Responses:
    """OpenAI's Responses API, streamed, which is all that `codex` speaks."""

    def answer(self, output, thinking=None):
        items = [self.message(output)]
        if thinking:
            summary = [{"type": "summary_text", "text": thinking}]
            items.insert(0, {"type": "reasoning", "id": "rs_1", "summary": summary})
        return self.response(*items)

    def prose(self, text):
        return self.answer(text)

    def refusal(self):
        content = [{"type": "refusal", "refusal": "I cannot help with that."}]
        return self.response(self.message("") | {"content": content})

    def truncated(self, text):
        return self.response(self.message(text), incomplete="max_output_tokens")

    def error(self, status, message="It went wrong.", kind="error"):
        error = {"message": message, "type": kind, "code": kind, "param": None}
        return Response(json.dumps({"error": error}), status)

    def out_of_credit(self):
        return self.error(429, "You exceeded your current quota.", "insufficient_quota")

    def shell_call(self, command):
        call = {"type": "function_call", "call_id": "call_1", "name": "exec_command"}
        return self.response(call | {"arguments": json.dumps({"cmd": command})})

    def message(self, text, number=1):
        content = [{"type": "output_text", "text": text}]
        return {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}

    def response(self, *items, incomplete=None):
        usage = USAGE | {"total_tokens": sum(USAGE.values())}
        response = {"id": "resp_1", "model": SERVED_MODEL, "usage": usage}
        end = {"type": "response.completed", "response": response}
        if incomplete:
            response |= {"status": "incomplete", "incomplete_details": {"reason": incomplete}}
            end["type"] = "response.incomplete"
        done = [{"type": "response.output_item.done", "item": item} for item in items]
        return stream_of([{"type": "response.created", "response": {"id": "resp_1"}}, *done, end])
