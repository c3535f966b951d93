"""A route sends its own headers, and their secrets go nowhere else."""

import json

import pytest
from harness import GATE, endings
from provider import API_KINDS, KEY, error, flowing, raw, says, stored_bytes

SECRET = "team-secret-93b1c07d5e"
HEADERS = {"X-Title": "My book", "X-Team": {"env": "TEAM"}}


@pytest.fixture(autouse=True)
def team(project):
    project.environment["TEAM"] = SECRET


@pytest.mark.parametrize("kind", [*API_KINDS, "service", "github"])
def test_they_go_with_each_call_and_each_look(project, server, provider, kind):
    project.configure(provider.route(kind, headers=HEADERS))
    project.bailiff("doctor", status=None)

    server.start().ask()

    requests = provider.await_requests(2)
    assert [(r.method, r.headers["X-Title"], r.headers["X-Team"]) for r in requests] == [
        (method, "My book", SECRET) for method in ("GET", "POST")
    ]


def test_one_replaces_bailiffs_own_in_whatever_case(project, provider):
    headers = {"Anthropic-Version": "2026-10-21", "X-API-Key": {"env": "MODEL_KEY"}}
    project.configure(provider.route("anthropic", headers=headers, api_key_env="TEAM"))

    project.ask()

    sent = provider.requests()[0].headers
    assert (sent.get_all("anthropic-version"), sent.get_all("x-api-key")) == (["2026-10-21"], [KEY])


@pytest.mark.parametrize("value", [SECRET, f"Bearer {SECRET}", f"session={SECRET}; region=eu"])
def test_a_secret_reaches_neither_the_store_nor_the_log_nor_a_prompt(project, provider, value):
    project.environment["TEAM"] = value
    parrot = says(json.dumps({"reason": f"I saw {SECRET}."}), model=SECRET)
    project.configure(
        provider.route("openai", error(500, f"No team has {SECRET}."), headers=HEADERS),
        provider.route("anthropic", parrot, headers=HEADERS),
        provider.route("service", raw(400, f"Unknown: {value}"), headers=HEADERS),
        provider.route("openai", name="plain"),
    )
    project.write_chapters(1)

    run = project.bailiff("run", *GATE, "--json", "--log-level", "debug")

    assert len(run.value["attempts"]) == 4
    assert "No team has $TEAM." in run.value["attempts"][0]["detail"]
    show = ("show", "chapters/001.txt")
    commands = [show, (*show, "--prompt"), ("doctor", "--call")]
    commands += [(*show, "--prompt", "--json", "--route", r) for r in (*API_KINDS, "service")]
    for done in [run, *(project.bailiff(*command, status=None) for command in commands)]:
        assert done.stdout
        assert SECRET not in done.stdout + done.stderr
    assert SECRET.encode() not in stored_bytes(project)
    assert SECRET not in str(provider.requests("plain")[0].headers)


@pytest.mark.parametrize(
    ("value", "remedy"), [("", "is not set"), (f"{SECRET}\nX-More: 1", "holds a line break")]
)
def test_a_route_whose_secret_is_not_usable_is_never_called(project, provider, value, remedy):
    project.environment["TEAM"] = value
    project.configure(provider.route("openai", headers=HEADERS))

    view = project.ask(status=3)

    assert f"The variable TEAM {remedy}" in view["waiting"]["reason"]
    assert f"The variable TEAM {remedy}" in flowing(project.bailiff("doctor", status=1).stdout)
    assert (view["attempts"], provider.requests()) == ([], [])


def test_a_refused_secret_in_a_header_is_pointed_to(project, provider):
    headers = {"Authorization": {"env": "TEAM"}}
    project.configure(provider.route("openai", headers=headers, api_key_env=None))

    view = project.ask(status=3)

    assert endings(view) == [("openai", "released", "bad_key")]
    assert "the judge's headers" in view["waiting"]["reason"]


@pytest.mark.parametrize(
    ("header", "remedy"),
    [
        (f"Authorization: Bearer {SECRET}", "write {env: NAME}"),
        (f"api-key: {SECRET}", "write {env: NAME}"),
        (f"Ocp-Apim-Subscription-Key: {SECRET}", "write {env: NAME}"),
        (f"Helicone-Auth: Bearer {SECRET}", "write {env: NAME}"),
        (f"X-Team: {{env: {SECRET}}}", "not the secret itself"),
        ("X-Team: {variable: TEAM}", "env"),
        ("X Title: My book", "is not the name of a header"),
        ('X-Title: "One\\r\\nX-More: 1"', "one line of ASCII"),
        ("X-Title: 灯台", "one line of ASCII"),
        ("Content-Length: '5'", "is for bailiff to set"),
    ],
)
def test_a_mistake_names_its_line_and_its_remedy(project, provider, header, remedy):
    lines = ["routes:", "  - name: main", "    kind: openai", "    classes: [reviewer]"]
    lines += ["    model: m", f"    base_url: {provider.dead_url}", "    headers:"]
    project.write("bailiff.yaml", "\n".join([*lines, f"      {header}\n"]))

    told = flowing(project.bailiff("doctor", status=2).stderr)

    assert "bailiff.yaml:8:" in told
    assert remedy in told
    assert SECRET not in told
