"""The real programs of agents, each behind a route that leads to the mock."""

import json

from packages import AGENTS
from providers import Messages, Responses

KEY = "the-key-of-the-mock"
# Each program knows its model, and would give it tools if it were left to.
MODELS = {"claude": "claude-sonnet-4-6", "codex": "gpt-6.3-astra"}


class Agent:
    def __init__(self, kind, project, mock):
        self.kind = kind
        self.project = project
        self.mock = mock
        self.model = MODELS[kind]
        self.says = Messages() if kind == "claude" else Responses()
        project.environment["MOCK_KEY"] = KEY
        self.configure()

    def configure(self, **settings):
        route = {
            "name": self.kind,
            "kind": self.kind,
            "classes": ["reviewer"],
            "command": [str(AGENTS[self.kind])],
            "model": self.model,
            "base_url": self.mock.url + ("/v1" if self.kind == "codex" else ""),
            "api_key_env": "MOCK_KEY",
        }
        self.project.configure(route | settings)

    def ask(self, *responses, status=None, **fields):
        """Runs a handoff that has one attempt, and returns its view."""
        self.mock.give(*responses)
        return self.project.ask(status=status, policy={"max_attempts": 1}, **fields)

    def sent(self):
        """All that the provider got."""
        assert self.mock.requests
        return "\n".join(request.whole for request in self.mock.requests)

    def tools_offered(self):
        """`codex` lists some of them among its input."""
        tools = []
        for body in (request.json for request in self.mock.requests):
            tools += body.get("tools", [])
            tools += [item for item in body.get("input", []) if item.get("type") != "message"]
        return [tool.get("name") or json.dumps(tool) for tool in tools]
