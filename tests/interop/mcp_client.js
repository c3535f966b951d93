// Connects one of the official clients. It prints what it found, and then the result of each call on stdin.

import { createInterface } from "node:readline";

const { library, mode, url, token, program } = JSON.parse(process.argv[1]);
const modules = {
  sdk: ["sdk/client/index.js", "sdk/client/stdio.js", "sdk/client/streamableHttp.js"],
  client: ["client", "client/stdio"],
}[library];
const { Client, StdioClientTransport, StreamableHTTPClientTransport } = Object.assign(
  {},
  ...(await Promise.all(modules.map((name) => import(`@modelcontextprotocol/${name}`)))),
);

const transport = url
  ? new StreamableHTTPClientTransport(new URL(url), {
      requestInit: { headers: { Authorization: `Bearer ${token}` } },
    })
  : new StdioClientTransport(program);
const client = new Client(
  { name: "test", version: "1" },
  mode === "auto" ? { versionNegotiation: { mode } } : {},
);
await client.connect(transport);

const { tools } = await client.listTools();
const revision = client.getNegotiatedProtocolVersion?.() ?? null;
console.log(JSON.stringify({ tools: tools.map((tool) => tool.name), revision }));
for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await client.callTool(JSON.parse(line))));
}
await client.close();
