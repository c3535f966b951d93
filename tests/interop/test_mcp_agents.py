"""The real `claude` and `codex` find the tools with the configs that the manual gives."""

import re
import subprocess

import pytest
from agents import KEY
from harness import BAILIFF, CHECKOUT, DEADLINE_S
from packages import AGENTS

HEADINGS = {"stdio": "On stdio", "http": "Over HTTP"}
TOOLS = {"manage": {"submit", "get_handoff", "consume"}, "work": {"claim", "complete", "release"}}


def documented(transport, language):
    sections = (CHECKOUT / "docs/reference/agents.md").read_text().split("\n## ")
    (section,) = [each for each in sections if each.startswith(HEADINGS[transport])]
    (block,) = re.findall(f"```{language}\n(.*?)```", section, re.DOTALL)
    return block


def run_plainly(agent):
    project, url = agent.project, agent.mock.url
    provider = f'{{name="mock", base_url="{url}/v1", env_key="MOCK_KEY", wire_api="responses"}}'
    settings = ["model_provider=mock", f"model_providers.mock={provider}"]
    settings += ["analytics.enabled=false", "features.plugins=false", "features.apps=false"]
    # Otherwise it may ask the model before the server has started.
    settings += ["mcp_servers.bailiff.required=true"]
    arguments = {
        "claude": ["-p", "--model", agent.model],
        # It shows a model that it does not know every tool at once.
        "codex": ["exec", "--skip-git-repo-check", "--model", "unknown"]
        + [word for setting in settings for word in ("-c", setting)],
    }[agent.kind]
    variables = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        # Otherwise it sends only the names, until the model asks for more.
        "ENABLE_TOOL_SEARCH": "false",
    }
    subprocess.run(
        [AGENTS[agent.kind], *arguments],
        input=b"Which tools do you have?",
        cwd=project.folder,
        env=project.environment | variables,
        timeout=DEADLINE_S,
        check=True,
    )


def offered(agent):
    """The names of bailiff's tools in the last request for the model."""
    names = set()
    for tool in agent.mock.requests[-1].json["tools"]:
        name = tool.get("name", "")
        if name.startswith("mcp__bailiff"):
            names |= {each["name"] for each in tool.get("tools", [tool])}
    return {name.removeprefix("mcp__bailiff__") for name in names}


@pytest.mark.parametrize("transport", HEADINGS)
def test_it_offers_the_tools_to_its_model(agent, server, transport):
    project = agent.project
    project.configure()
    (project.desk / "bailiff").symlink_to(BAILIFF)
    project.environment["PATH"] += f":{project.desk}"
    scope, other, language, file = {
        "claude": ("manage", "work", "json", ".mcp.json"),
        "codex": ("work", "manage", "toml", project.root / ".codex/config.toml"),
    }[agent.kind]
    config = documented(transport, language)
    if transport == "http":
        server.start()
        project.environment["BAILIFF_TOKEN"] = server.caller("agent", scope).token
        config = config.replace("http://127.0.0.1:7433", server.url)
    project.write(file, config)
    agent.mock.give(agent.says.prose("These."))

    run_plainly(agent)

    assert offered(agent) >= TOOLS[scope]
    assert not offered(agent) & TOOLS[other]
    assert project.database.exists() == (transport == "http")
