"""The GitHub and panel examples work as they are shipped, as do the docs' configs and code."""

import hmac
import json
import queue
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml
from harness import CHECKOUT, DEADLINE_S, endings, wait_until
from manual import Page

EXAMPLES = CHECKOUT / "examples"
WORKFLOW = yaml.safe_load((EXAMPLES / "github/review.yml").read_text())
JOB = WORKFLOW["jobs"]["review"]
WEBHOOK_SECRET = "a secret that GitHub shares"
CONFIG_KEYS = {"routes", "consumers", "event_types", "webhooks", "ledger", "public_url"}
EXPRESSION = re.compile(r"\$\{\{ (\S+) \}\}")


class GitHub:
    """Takes dispatches on loopback, sends webhooks, and runs the workflow's shell steps."""

    def __init__(self, server):
        self.server = server
        self.project = server.project
        self.dispatches = dispatches = queue.Queue()
        self.token = None
        self.runs = 0

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                dispatches.put(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                self.send_response(204)
                self.end_headers()

        self.api = HTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self.api.serve_forever, args=(0.01,), daemon=True).start()
        self.checkout = self.project.root / "checkout"
        self.checkout.mkdir()
        shutil.copy(EXAMPLES / "review.py", self.checkout)

    def close(self):
        self.api.shutdown()
        self.api.server_close()

    def deliver(self, delivery_id, description, action="opened"):
        pull = {"number": 7, "title": "Mend the ferry", "body": description}
        payload = {"action": action, "repository": {"full_name": "ann/book"}, "pull_request": pull}
        body = json.dumps(payload).encode()
        signature = hmac.new(WEBHOOK_SECRET.encode(), body, "sha256").hexdigest()
        headers = {
            "X-GitHub-Event": "pull_request",
            "X-GitHub-Delivery": delivery_id,
            "X-Hub-Signature-256": f"sha256={signature}",
        }
        connection = self.server.connect()
        connection.request("POST", "/v1/webhooks/github", body, headers)
        return self.server.read(connection.getresponse(), "post_event", validates=False).status

    def next_dispatch(self):
        dispatch = self.dispatches.get(timeout=DEADLINE_S)
        # YAML 1.1 reads the key `on` as true.
        assert dispatch["event_type"] in WORKFLOW[True]["repository_dispatch"]["types"]
        return dispatch["client_payload"]

    def run_workflow(self, payload):
        """Returns the names of the steps that failed, and the log."""
        self.runs += 1
        temp = self.project.root / f"run-{self.runs}"
        temp.mkdir()
        runner = {"RUNNER_TEMP": str(temp), "GITHUB_RUN_ID": str(self.runs)}
        context = {"vars.BAILIFF_URL": self.server.url, "secrets.BAILIFF_TOKEN": self.token}
        context |= {f"github.event.client_payload.{key}": payload[key] for key in payload}
        failed, log = [], ""
        for step in JOB["steps"]:
            conditions = {
                None: not failed,
                "failure() && steps.review.outcome == 'failure'": "Review" in failed,
            }
            if "run" not in step or not conditions[step.get("if")]:
                continue
            variables = {
                name: EXPRESSION.sub(lambda match: context[match[1]], value)
                for name, value in (JOB["env"] | step.get("env", {})).items()
            }
            done = subprocess.run(
                ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
                cwd=self.checkout,
                env={"PATH": self.project.environment["PATH"]} | runner | variables,
                capture_output=True,
                text=True,
                timeout=DEADLINE_S,
            )
            log += done.stdout + done.stderr
            if done.returncode != 0:
                failed.append(step["name"])
        return failed, log


@pytest.fixture
def github(project, server):
    """The example's server is running, as its config says to start it, with GitHub on loopback."""
    github = GitHub(server)
    config = yaml.safe_load((EXAMPLES / "github/bailiff.yaml").read_text())
    for route in config["routes"]:
        route["base_url"] = f"http://127.0.0.1:{github.api.server_port}"
    project.write("bailiff.yaml", config)
    shutil.copy(EXAMPLES / "github/ask_on_pull_request.py", project.folder)

    def token(arguments):
        return project.bailiff("token", "create", *arguments.split()).stdout.strip()

    github.token = token("workflow --scope work --class reviewer")
    project.environment |= {
        "BAILIFF_TOKEN": token("pulls --scope manage --session-prefix pulls/"),
        "BAILIFF_URL": f"http://127.0.0.1:{server.port}",
        "GITHUB_TOKEN": "a-token-for-the-mock",
        "GITHUB_WEBHOOK_SECRET": WEBHOOK_SECRET,
    }
    server.start()
    yield github
    github.close()


def only_handoff(server):
    (summary,) = server.admin.list_handoffs()["handoffs"]
    return server.admin.view(summary["handoff_id"])


@pytest.mark.parametrize(
    ("description", "verdict"),
    [(None, "pass"), ("The tide is `TK`; $(touch planted) 'and' \"so\" on.", "reject")],
)
def test_a_pull_request_is_reviewed_by_the_workflow(github, server, description, verdict):
    assert github.deliver("delivery-1", description) == 201
    failed, log = github.run_workflow(github.next_dispatch())
    assert failed == [], log

    view = only_handoff(server)
    assert view["resource_id"] == "ann/book/pull/7"
    assert view["question"]["input"] == {"text": f"Mend the ferry\n\n{description or ''}"}
    assert view["result"]["verdict"] == verdict
    assert endings(view) == [("workflow", "valid", None)]
    assert "ferry" not in log
    assert github.token not in log
    assert not (github.checkout / "planted").exists()
    server.assert_sound(handoffs=1, results=1)


def test_the_same_description_is_asked_about_once(github, server):
    assert github.deliver("delivery-1", "It is mended.") == 201
    assert github.deliver("delivery-1", "It is mended.") == 200
    assert github.deliver("delivery-2", "It is mended.", action="edited") == 201
    assert github.deliver("delivery-3", "It is gone.", action="closed") == 200

    wait_until(lambda: server.admin.measures()["bailiff_deliveries_owed"] == 0, "the consumer")
    assert len(server.admin.list_events(type="pull_request_changed")["events"]) == 2
    server.assert_sound(handoffs=1)


def test_a_reviewer_that_fails_ends_its_attempt_and_its_reject_is_not_lost(github, server):
    github.deliver("delivery-1", "It is mended.")
    (github.checkout / "review.py").write_text("""print('{"verdict": "reject", "rea'); exit(1)""")
    assert github.run_workflow(github.next_dispatch())[0] == ["Review"]
    shutil.copy(EXAMPLES / "review.py", github.checkout)
    assert github.run_workflow(github.next_dispatch())[0] == []

    view = only_handoff(server)
    assert endings(view) == [("workflow", "failed", "worker_failed"), ("workflow", "valid", None)]
    assert view["flags"] == ["discarded_negative"]


@pytest.mark.parametrize("attempt_id", ["$(touch planted)", "../handoffs", "", "a_0_1_1"])
def test_a_dispatch_that_names_no_attempt_runs_nothing(github, attempt_id):
    failed, _ = github.run_workflow({"attempt_id": attempt_id})
    assert failed == ["Fetch the packet"]
    assert not (github.checkout / "planted").exists()


def test_no_expression_is_written_into_a_script():
    assert [step for step in JOB["steps"] if "${{" in step.get("run", "")] == []


def test_the_panel_breaks_its_one_tie_and_its_appeal_is_heard(project):
    shutil.copytree(EXAMPLES, project.folder / "examples", ignore=shutil.ignore_patterns(".*"))

    def bailiff(*arguments, status=0):
        folder = project.folder / "examples/panel"
        return project.bailiff(*arguments, "--json", cwd=folder, status=status)

    run = ("run", "gate.yaml", "../chapters/")
    views = bailiff(*run, status=1).values
    assert [view["result"]["verdict"] for view in views] == ["pass", "pass", "reject"]
    assert [{v["seat"]: v["verdict"] for v in view["result"]["votes"]} for view in views] == [
        {"reader": "pass", "proofreader": "pass"},
        {"reader": "pass", "proofreader": "pass"},
        {"reader": "reject", "proofreader": "pass", "editor": "reject"},
    ]
    assert [view["flags"] for view in views] == [[], [], []]

    bailiff("appeal", views[2]["handoff_id"], "--class", "publisher", "--reason", "He is a ghost.")
    bailiff(*run, status=1)
    bailiff(*run, "--accept-appeals")
    assert bailiff("check").value["results"] == 11


@pytest.mark.parametrize(("text", "standing"), [("All is well.", "failed"), ("TK", "reject")])
def test_the_sample_judge_passes_nothing_on_a_rule_that_it_cannot_check(project, text, standing):
    project.bailiff("init", "book")
    rubric = ["No drafting note is left in the text.", "Nothing contradicts the bible."]
    project.write("book/own.yaml", {"rubric": rubric, "policy": {"max_attempts": 1}})
    project.write("book/one.txt", text)

    done = project.bailiff(
        "run", "own.yaml", "one.txt", "--json", cwd=project.folder / "book", status=None
    )

    assert done.value["standing"] == standing
    assert "Nothing contradicts the bible." in str([done.value["attempts"], done.value["result"]])


def configs_in(page):
    blocks = [block.text for block in Page(page).blocks if block.language == "yaml"]
    blocks = [block for block in blocks if yaml.safe_load(block).keys() & CONFIG_KEYS]
    assert blocks, f"{page} has no config"
    return [pytest.param(block, id=f"{page}-{n}") for n, block in enumerate(blocks, 1)]


def load(project, config):
    """These configs name real hosts, so nothing here may call a route."""
    project.write("bailiff.yaml", config)
    project.write_chapters(1)
    project.bailiff("submit", "gate.json", "chapters")
    return project.show("chapters/001.txt")["routes"]


PAGES = [f"docs/guide/{name}.md" for name in ("model", "judges", "people", "ci")]
PAGES += [f"docs/reference/{name}.md" for name in ("routes", "spend", "config", "effects")]
PAGES += ["docs/reference/people.md", "docs/reference/standing.md"]


@pytest.mark.parametrize("config", [config for page in PAGES for config in configs_in(page)])
def test_a_config_in_the_docs_loads(project, config):
    assert len(load(project, config)) == len(yaml.safe_load(config).get("routes", []))


def test_the_model_route_in_the_example_loads_without_its_comment_marks(project):
    text = (EXAMPLES / "bailiff.yaml").read_text()
    config = re.sub(r"^  # (?=- |  )", "  ", text, flags=re.M)
    assert [route["kind"] for route in load(project, config)] == ["command", "openai"]


def test_the_docs_check_of_a_signature_takes_a_real_call_and_no_altered_one(
    project, provider, monkeypatch
):
    project.configure(provider.route("service"))
    project.ask()
    (call,) = provider.requests()
    monkeypatch.setenv("HOOK_SECRET", project.environment["SERVICE_SECRET"])
    names = {}
    exec(Page("docs/reference/effects.md").listing("python"), names)

    assert names["is_genuine"](call.headers, call.body)
    assert not names["is_genuine"](call.headers, call.body + b" ")
