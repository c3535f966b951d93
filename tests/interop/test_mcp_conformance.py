"""The scenarios of the MCP conformance suite that apply to a server with nothing but tools."""

import json
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from harness import DEADLINE_S
from packages import NODE, NODE_MODULES, PATH

SCENARIOS = {
    "2025-11-25": ["server-initialize", "ping", "tools-list", "dns-rebinding-protection"],
    "2026-07-28": [
        *("server-stateless", "tools-list", "caching"),
        *("http-header-validation", "dns-rebinding-protection"),
    ],
}
# These need prompts, resources, or tools that exist only to be tested.
INAPPLICABLE = {
    "server-stateless": {
        "sep-2575-server-rejects-undeclared-capability",
        "sep-2575-missing-capability-http-400",
        "sep-2575-http-server-no-independent-requests-on-stream",
        "sep-2575-server-no-log-without-loglevel",
    },
    "caching": {
        "sep-2549-prompts-list-caching-hints",
        "sep-2549-resources-list-caching-hints",
        "sep-2549-resources-templates-list-caching-hints",
    },
}


class AddsToken(BaseHTTPRequestHandler):
    """The suite cannot send a token. All else, Host and Origin too, is passed on as it came."""

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        target = self.server.target
        connection = target.connect()
        connection.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
        for name, value in self.headers.items():
            connection.putheader(name, value)
        connection.putheader("Authorization", f"Bearer {target.admin.token}")
        connection.endheaders(body)
        response = connection.getresponse()
        self.send_response_only(response.status)
        for name, value in response.getheaders():
            if name.lower() != "connection":
                self.send_header(name, value)
        self.end_headers()
        self.wfile.write(response.read())

    do_POST = do_GET = do_DELETE = forward


@pytest.fixture
def url(project, server):
    project.configure()
    server.start()
    with ThreadingHTTPServer(("127.0.0.1", 0), AddsToken) as proxy:
        proxy.target = server
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}/mcp"
        proxy.shutdown()


@pytest.mark.parametrize(
    ("revision", "scenario"), [(each, name) for each in SCENARIOS for name in SCENARIOS[each]]
)
def test_scenario(project, url, revision, scenario):
    suite = [NODE, NODE_MODULES / ".bin/conformance", "server", "--url", url]
    run = subprocess.run(
        [*suite, "--spec-version", revision, "--scenario", scenario, "--output-dir", project.desk],
        cwd=project.desk,
        env={"PATH": PATH},
        timeout=DEADLINE_S,
        capture_output=True,
        text=True,
    )

    reports = list(project.desk.rglob("checks.json"))
    assert len(reports) == 1, run.stdout + run.stderr
    checks = json.loads(reports[0].read_text())
    faults = {check["id"]: check for check in checks if check["status"] in ("FAILURE", "WARNING")}
    assert faults.keys() == INAPPLICABLE.get(scenario, set()), json.dumps(faults, indent=2)
    assert any(check["status"] == "SUCCESS" for check in checks)
