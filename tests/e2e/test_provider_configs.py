"""Each config in docs/reference/providers.md runs a gate, and sends what its provider takes."""

from dataclasses import dataclass
from urllib.parse import urlsplit

import pytest
import yaml
from harness import statuses
from manual import Page
from provider import KEY, says

PAGE = Page("docs/reference/providers.md")
CONFIGS = {yaml.safe_load(block.text)["routes"][0]["name"]: block.text for block in PAGE.blocks}

CHAT = {"model", "messages", "max_tokens", "response_format"}
OPENAIS_CHAT = {"model", "messages", "max_completion_tokens", "response_format", "store"}
MESSAGES = {"model", "system", "messages", "max_tokens", "output_config"}
BEARER = {"authorization": f"Bearer {KEY}"}


@dataclass
class Takes:
    url: str
    variable: str | None
    credentials: dict
    members: set


PROVIDERS = {
    "openai": Takes(
        "https://api.openai.com/v1/chat/completions", "OPENAI_API_KEY", BEARER, OPENAIS_CHAT
    ),
    "anthropic": Takes(
        "https://api.anthropic.com/v1/messages", "ANTHROPIC_API_KEY", {"x-api-key": KEY}, MESSAGES
    ),
    "gemini": Takes(
        "https://generativelanguage.googleapis.com/v1beta/openai/chat/completions",
        "GEMINI_API_KEY",
        BEARER,
        CHAT,
    ),
    "azure": Takes(
        "https://your-resource.openai.azure.com/openai/v1/chat/completions",
        "AZURE_OPENAI_API_KEY",
        BEARER,
        OPENAIS_CHAT,
    ),
    "bedrock-claude": Takes(
        "https://bedrock-mantle.us-east-1.api.aws/anthropic/v1/messages",
        "AWS_BEARER_TOKEN_BEDROCK",
        BEARER,
        MESSAGES,
    ),
    "bedrock": Takes(
        "https://bedrock-mantle.us-east-1.api.aws/openai/v1/chat/completions",
        "AWS_BEARER_TOKEN_BEDROCK",
        BEARER,
        CHAT,
    ),
    "openrouter": Takes(
        "https://openrouter.ai/api/v1/chat/completions",
        "OPENROUTER_API_KEY",
        BEARER,
        CHAT | {"provider"},
    ),
    "ollama": Takes("http://127.0.0.1:11434/v1/chat/completions", None, {}, CHAT),
    "vllm": Takes("http://127.0.0.1:8000/v1/chat/completions", None, {}, CHAT),
}


def request_from(project, provider, name, *more_settings):
    """Runs a gate with the page's config, which can reach nothing but the mock."""
    takes, config = PROVIDERS[name], CONFIGS[name]
    url = urlsplit(takes.url)
    project.environment |= dict.fromkeys(("HTTPS_PROXY", "http_proxy"), provider.url)
    if url.scheme == "https":
        provider.make_certificate(f"DNS:{url.hostname}")
        project.environment[takes.variable] = KEY
        more_settings += ("ca_file: cert.pem",)
    else:
        assert f"http://{url.netloc}/" in config
        config = config.replace(f"http://{url.netloc}", provider.url)
    project.write("bailiff.yaml", config + "".join(f"    {line}\n" for line in more_settings))
    project.write_chapters(1)
    requests = []
    provider.reply_to = lambda request: requests.append(request) or says()(request)

    assert [statuses(view) for view in project.gate()] == [["valid"]]

    assert provider.tunnels == ([f"{url.hostname}:443"] if url.scheme == "https" else [])
    (request,) = requests
    return request


def test_every_config_on_the_page_is_tried():
    assert (list(CONFIGS), len(PAGE.blocks)) == (list(PROVIDERS), len(PROVIDERS))


@pytest.mark.parametrize("name", PROVIDERS)
def test_a_config_sends_what_its_provider_takes(project, provider, name):
    takes = PROVIDERS[name]

    request = request_from(project, provider, name)

    headers = {header.lower(): value for header, value in request.headers.items()}
    credentials = {each: headers[each] for each in {"authorization", "x-api-key"} & set(headers)}
    assert (request.method, request.target) == ("POST", urlsplit(takes.url).path)
    assert credentials == takes.credentials
    assert set(request.json) == takes.members
    assert request.json.get("store", False) is False
    assert request.json["model"] == yaml.safe_load(CONFIGS[name])["routes"][0]["model"]
    assert takes.variable is None or takes.variable in PAGE.path.read_text()


def setting_in_prose(start):
    return next(span for span in PAGE.code_spans() if span.startswith(start))


def test_openai_takes_the_setting_for_its_responses_api(project, provider):
    request = request_from(project, provider, "openai", setting_in_prose("api:"))

    assert (request.target, request.json["store"]) == ("/v1/responses", False)


def test_anthropic_takes_the_header_for_a_workspace(project, provider):
    request = request_from(project, provider, "anthropic", setting_in_prose("headers:"))

    assert request.headers["anthropic-workspace-id"] == "your-id"
