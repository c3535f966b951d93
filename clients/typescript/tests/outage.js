// A manager and a worker, whose server is killed while the handler runs. It prints each stage as a line.
import { subscribe } from "node:diagnostics_channel";
import { Client } from "bailiff-client";
import { classOf, job, REJECT } from "./support.js";

const client = new Client(process.argv[2]);
subscribe("http.client.request.error", ({ request }) => {
  if (request.path.endsWith("/complete")) console.log("cut off");
});

async function handler() {
  console.log("working");
  await process.stdin.toArray();
  return REJECT;
}

const handoff = job({ handoff_id: "survivor", source_session_id: "draft" });
const asked = await client.ask(handoff);
const stop = new AbortController();
const working = client.work(classOf(handoff), handler, { signal: stop.signal });
const { handoff_id } = await client.wait(asked);
const checkpoint = { session_id: "draft", expected_version: 0, state: "done" };
console.log((await client.consume({ handoff_id, consumer: "editor", checkpoint })).status);
stop.abort();
await working;
