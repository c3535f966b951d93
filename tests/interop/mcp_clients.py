"""The official MCP clients, each behind the same few blocking calls."""

import contextlib
import json
import subprocess

import anyio.from_thread
import httpx2
import mcp
from harness import BAILIFF, DEADLINE_S
from mcp.client.streamable_http import streamable_http_client
from packages import HERE, NODE, NODE_MODULES, PATH


def on_stdio(project, role, name):
    arguments = ["mcp", "--role", role, "--name", name]
    place = {"cwd": str(project.folder), "env": project.environment}
    return {"program": {"command": str(BAILIFF), "args": arguments, **place}}


def on_http(server, token):
    return {"url": server.url + "/mcp", "token": token}


class Session:
    def __init__(self, tools, revision, call_tool):
        self.tools = tools
        self.revision = revision
        self._call_tool = call_tool

    def call(self, tool, /, **arguments):
        result = self._call_tool(tool, arguments)
        assert not result["isError"], result
        assert json.loads(result["content"][0]["text"]) == result["structuredContent"]
        return result["structuredContent"]

    def refused(self, tool, /, **arguments):
        result = self._call_tool(tool, arguments)
        assert result["isError"], result
        return json.loads(result["content"][0]["text"])["code"]


@contextlib.contextmanager
def typescript(library, mode, place):
    script = (HERE / "mcp_client.js").read_text()
    settings = json.dumps({"library": library, "mode": mode} | place)
    with subprocess.Popen(
        [NODE, "--input-type=module", "--eval", script, "--", settings],
        cwd=NODE_MODULES.parent,
        env={"PATH": PATH},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as driver:

        def call_tool(name, arguments):
            print(json.dumps({"name": name, "arguments": arguments}), file=driver.stdin, flush=True)
            return json.loads(driver.stdout.readline())

        yield Session(**json.loads(driver.stdout.readline()), call_tool=call_tool)
    assert driver.returncode == 0


@contextlib.contextmanager
def python(mode, place):
    with anyio.from_thread.start_blocking_portal() as portal, contextlib.ExitStack() as stack:

        def enter(manager):
            return stack.enter_context(portal.wrap_async_context_manager(manager))

        if "program" in place:
            target = mcp.StdioServerParameters(**place["program"])
        else:
            headers = {"Authorization": f"Bearer {place['token']}"}
            http = enter(httpx2.AsyncClient(headers=headers, timeout=DEADLINE_S))
            target = streamable_http_client(place["url"], http_client=http)
        client = enter(mcp.Client(target, mode=mode, read_timeout_seconds=DEADLINE_S))

        def call_tool(name, arguments):
            return portal.call(client.call_tool, name, arguments).model_dump(by_alias=True)

        tools = [tool.name for tool in portal.call(client.list_tools).tools]
        yield Session(tools, client.protocol_version, call_tool)


def connect(library, mode, place):
    return python(mode, place) if library == "python" else typescript(library, mode, place)
