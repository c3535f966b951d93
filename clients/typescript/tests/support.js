// tests/interop/test_typescript_client.py starts the server that these tests share.
import { randomUUID } from "node:crypto";
import { EventEmitter, once } from "node:events";
import http from "node:http";
import { buffer } from "node:stream/consumers";
import { Client } from "bailiff-client";

export const SERVER = process.env.BAILIFF_URL;
export const TOKEN = process.env.BAILIFF_TOKEN;
export const client = new Client(SERVER);
export const PASS = { output: { verdict: "pass" } };
export const REJECT = { output: { verdict: "reject" } };

/** A job with a session, a resource and a worker class of its own. */
export function job(fields = {}) {
  const name = randomUUID();
  return {
    source_session_id: name,
    resource_id: name,
    target_worker_class: name,
    task_or_gate: "tone",
    job: { input: "It was a dark night.", rubric: "No stock openings." },
    return_contract: { required: ["verdict"] },
    ...fields,
    policy: { backoff_ms: 0, lease_ms: 600_000, ...fields.policy },
  };
}

export function classOf(handoff) {
  return { worker_class: handoff.target_worker_class };
}

/** Works until the handoff's class is idle, and returns the errors that were reported. */
export async function drain(handoff, handler, worker = client, terms = {}) {
  const errors = [];
  const onError = (error) => errors.push(error);
  await worker.work({ ...classOf(handoff), ...terms }, handler, { untilIdle: true, onError });
  return errors;
}

export async function statuses({ handoff_id }) {
  return (await client.getHandoff({ handoff_id })).attempts.map((attempt) => attempt.status);
}

export async function aborted(signal) {
  if (!signal.aborted) await once(signal, "abort");
}

export function problem(status, code, headers = {}) {
  return { status, headers, body: JSON.stringify({ status, code, detail: "Made up." }) };
}

export const DROP = Symbol("close the connection");
export const SILENCE = new Promise(() => {});

/**
 * A proxy on loopback. `decide(request, forward)` gives the reply, or DROP; `forward()` gets the server's.
 * It lasts as long as the test, and `health` answers the health checks, which are not recorded.
 */
export async function proxy(t, decide = (_, forward) => forward(), health = () => "{}") {
  const requests = [];
  const arrivals = new EventEmitter();
  const listener = http.createServer(async (incoming, outgoing) => {
    const { method, url, headers } = incoming;
    if (url === "/healthz") return outgoing.end(await health());
    const text = (await buffer(incoming)).toString();
    const isRepeat = requests.some((earlier) => earlier.url === url && earlier.text === text);
    const request = { method, url, headers, text, isRepeat, at: performance.now() };
    requests.push(request);
    arrivals.emit("request");
    const reply = await decide(request, () => forward(request));
    if (reply === DROP) outgoing.destroy();
    else outgoing.writeHead(reply.status, reply.headers).end(reply.body);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => listener.close().closeAllConnections());
  const to = (ending) => requests.filter((request) => request.url.endsWith(ending));
  return {
    url: `http://127.0.0.1:${listener.address().port}`,
    requests,
    to,
    async until(count, ending) {
      while (to(ending).length < count) await once(arrivals, "request");
    },
  };
}

async function forward({ method, url, headers, text }) {
  const outgoing = http.request(SERVER, { method, path: url, headers });
  // A long poll that its client has left must not keep the process alive.
  outgoing.on("socket", (socket) => socket.unref());
  const [incoming] = await once(outgoing.end(text), "response");
  return { status: incoming.statusCode, headers: incoming.headers, body: await buffer(incoming) };
}

/** The server gets every request, and its first reply to each is lost. */
export async function loseFirstReply(request, forward) {
  const reply = await forward();
  return request.isRepeat ? reply : DROP;
}
