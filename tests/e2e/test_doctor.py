"""bailiff says what is wrong with a route or its config, and exactly what a route is sent."""

import pytest
from harness import handoff
from provider import API_KINDS, KEY, MODEL, error, flowing, out_of_quota, says


def findings(project, status):
    found = project.bailiff("doctor", "--json", status=status).values
    return {finding["name"]: finding for finding in found}


def test_doctor_tries_sound_routes_without_asking_a_question(project, provider):
    kinds = (*API_KINDS, "service")
    project.configure(*map(provider.route, kinds), project.route("judge"))

    found = findings(project, status=0)

    assert [(name, each["ok"]) for name, each in found.items()] == [
        (name, True) for name in (*kinds, "judge")
    ]
    assert "no price" in found["openai"]["detail"]
    assert [request.method for request in provider.requests()] == ["GET"] * 3
    assert project.calls() == []
    assert not project.database.parent.exists()


def test_doctor_says_what_to_mend_in_each_route(project, provider):
    project.environment["WRONG_KEY"] = "sk-wrong-key-0123456789"
    agent = {"kind": "claude", "classes": ["reviewer"], "model": MODEL, "base_url": provider.url}
    provider.make_certificate("DNS:api.anthropic.com")
    project.environment["HTTPS_PROXY"] = provider.url
    own = {"base_url": "https://api.anthropic.com/unknown", "ca_file": "cert.pem"}
    cases = [
        (provider.route("openai", name="unset", api_key_env="NO_KEY"), "NO_KEY is not set"),
        (provider.route("openai", name="wrong", api_key_env="WRONG_KEY"), "secret in WRONG_KEY"),
        (provider.route("openai", name="dead", base_url=provider.dead_url), "server is running"),
        (provider.route("anthropic", name="unknown", model="other", **own), "and its model"),
        (provider.route("github", name="lost", repository="octo/lost"), "and its repository"),
        (provider.route("service", name="unsigned", secret_env="NO_SECRET"), "whsec_"),
        (project.route("missing", command=["./missing"]), "Install it"),
        (agent | {"name": "agent", "command": ["./no-agent"]}, "Install it"),
    ]
    project.configure(*(route for route, _ in cases), provider.route("openai"))

    found = findings(project, status=1)
    told = project.bailiff("doctor", status=1).stdout

    for route, remedy in cases:
        assert not found[route["name"]]["ok"]
        assert remedy in found[route["name"]]["detail"]
        assert f"MEND  judge {route['name']}" in told
    assert found["openai"]["ok"]
    assert "sk-wrong" not in told
    assert KEY not in told


def test_a_github_route_is_sound_only_while_its_workflow_has_a_token(project, provider):
    project.configure(provider.route("github"))
    remedy = "token create workflow --scope work"
    assert f"bailiff {remedy}" in findings(project, status=1)["github"]["detail"]

    project.bailiff(*remedy.split())
    assert "reaches the repository" in findings(project, status=0)["github"]["detail"]

    project.bailiff("token", "revoke", "workflow")
    assert not findings(project, status=1)["github"]["ok"]
    assert {request.method for request in provider.requests()} == {"GET"}


def test_doctor_suggests_a_model_that_the_server_lists(project, provider):
    project.configure(provider.route("openai", model=MODEL[:-1]))

    assert f"did you mean {MODEL}?" in findings(project, status=0)["openai"]["detail"]


def test_doctor_does_not_fail_a_reseller_of_claude_that_lists_no_models(project, provider):
    project.configure(provider.route("anthropic", model="other"))

    detail = findings(project, status=0)["anthropic"]["detail"]

    assert "does not say that it knows the model" in detail
    assert "add --call" in detail


def test_doctor_names_a_ca_file_that_is_missing(project, provider):
    provider.speak_tls()
    project.configure(provider.route("openai", ca_file="mislaid.pem"))

    done = project.bailiff("doctor", status=None)

    assert "mislaid.pem" in done.stdout + done.stderr


def test_doctor_knows_of_a_spent_quota_from_the_running_server(project, server, provider):
    project.configure(provider.route("openai", out_of_quota))
    api = server.start()
    api.get_handoff(handoff_id=api.ask(), wait_ms=60_000, unless_unavailable="true")

    assert "Add credit" in findings(project, status=1)["openai"]["detail"]

    server.stop()
    assert findings(project, status=None)["openai"]["last_call"]["code"] == "quota_spent"


def test_doctor_checks_the_secrets_of_consumers_and_webhooks(project, provider):
    consumer = {"name": "hook", "gates": ["g"], "url": provider.url, "secret_env": "UNSET"}
    webhook = {"name": "hub", "kind": "github", "secret_env": "UNSET"}
    webhook["events"] = {"push": "resume_request"}
    project.write("bailiff.yaml", {"consumers": [consumer], "webhooks": [webhook]})

    found = findings(project, status=1)

    assert all(not found[name]["ok"] and "UNSET" in found[name]["detail"] for name in found)
    assert (list(found), provider.requests()) == (["hook", "hub"], [])


def test_show_explains_why_each_route_is_or_is_not_eligible(project, provider):
    able = {"capabilities": ["long"], "price": {"per_call": 0}}
    cases = {
        "translator": ({"classes": ["translator"]}, "does not serve the class 'reviewer'"),
        "plain": ({"capabilities": []}, "does not declare all of the capabilities long"),
        "small": ({"max_input_bytes": 10}, "up to 10 bytes"),
        "unpriced": ({"price": None}, "has no price"),
        "keyless": ({"api_key_env": "NO_KEY"}, "NO_KEY is not set"),
        "picky": ({}, "is not sent it again"),
        "sound": ({}, "is open"),
    }
    project.configure(*(provider.route("openai", name=n, **able | c[0]) for n, c in cases.items()))
    provider.script("picky", error(400))
    provider.script("sound", says(model="served"))
    project.ask("--budget", "1", policy={"capabilities": ["long"]})

    routes = project.show("letter")["routes"]
    told = flowing(project.bailiff("show", "letter").stdout)

    assert [route["name"] for route in routes if route["eligible"]] == ["sound"]
    for route, (_, why) in zip(routes, cases.values(), strict=True):
        assert why in route["why"]
        assert why in told
    assert routes[-1]["last_call"]["model"] == "served"


@pytest.mark.parametrize("kind", API_KINDS)
def test_show_prompt_prints_exactly_what_the_model_is_sent(project, provider, kind):
    project.configure(provider.route(kind, options={"temperature": 0.5}))
    text = "First line, with 信.\n\n  " + "An indented line that is long. " * 10
    project.bailiff("submit", project.write("h.json", handoff(text, private={"gold": "hidden"})))
    before = project.bailiff("show", "letter", "--prompt", "--json").value

    project.bailiff("run", "h.json")

    (request,) = provider.requests()
    assert before["sent"] == request.json
    assert (before["system"], before["user"]) == request.prompt
    told = project.bailiff("show", "letter", "--prompt").stdout
    assert told == "--- system ---\n{}\n--- user ---\n{}\n".format(*request.prompt)


def test_show_prompt_takes_a_route_by_name(project, provider):
    project.configure(provider.route("service"), provider.route("anthropic"))
    project.ask()

    def sent(*arguments):
        return project.bailiff("show", "letter", "--prompt", "--json", *arguments).value["sent"]

    assert sent()["question"] == provider.requests()[0].json["question"]
    assert sent("--route", "anthropic")["model"] == MODEL
    unknown = project.bailiff("show", "letter", "--prompt", "--route", "other", status=2)
    assert "no route other" in unknown.stderr


OPENAI = ["kind: openai", "base_url: http://127.0.0.1:1/v1", "model: m"]
GITHUB = ["kind: github", "base_url: http://127.0.0.1:1", "api_key_env: K", "caller: c"]
SERVICE = ["kind: service", "url: http://127.0.0.1:1", "secret_env: S"]


@pytest.mark.parametrize(
    ("settings", "remedy"),
    [
        ([*OPENAI[1:], "kind: opnai"], "openai"),
        ([*OPENAI, "max_output_token: 5"], "max_output_tokens"),
        ([*OPENAI, "api_key: sk-pasted-key"], "api_key_env"),
        ([*OPENAI, "api_key_env: sk-pasted-key"], "not the secret itself"),
        ([*OPENAI, "url: http://127.0.0.1:1"], "base_url"),
        ([*OPENAI[::2], "base_url: 127.0.0.1:1/v1"], "starts with https:// or http://"),
        ([*OPENAI[::2], "base_url: http://127.0.0.1:1/chat/completions"], "must not end with"),
        ([*OPENAI, "price: {input_per_million: 3}"], "both input_per_million and output_per"),
        ([*OPENAI, "price: {per_call: -1}"], "at least 0"),
        ([*OPENAI, "options: {stream: true}"], "remove it"),
        ([*OPENAI, "options: {max_tokens: 5}"], "max_output_tokens"),
        ([*GITHUB, "repository: novel"], "OWNER/NAME"),
        ([*SERVICE, "price: {input_per_million: 1, output_per_million: 1}"], "per_call alone"),
    ],
)
def test_a_mistake_in_a_route_names_its_line_and_its_remedy(project, settings, remedy):
    lines = ["routes:", "  - name: main", "    classes: [reviewer]"]
    lines += [f"    {setting}" for setting in settings]
    project.write("bailiff.yaml", "\n".join(lines) + "\n")

    told = flowing(project.bailiff("doctor", status=2).stderr)

    assert f"bailiff.yaml:{len(lines)}:" in told
    assert remedy in told
    assert "sk-pasted-key" not in told


def test_a_webhook_cannot_be_mapped_to_a_type_that_does_not_exist(project):
    lines = ["webhooks:", "  - name: hub", "    kind: github", "    secret_env: S", "    events:"]
    project.write("bailiff.yaml", "\n".join([*lines, "      push: resume_requst\n"]))

    told = project.bailiff("doctor", status=2).stderr

    assert "bailiff.yaml:6:" in told
    assert "resume_request" in told
