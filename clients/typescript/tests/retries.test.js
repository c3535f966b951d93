import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { Client } from "bailiff-client";
import {
  client,
  drain,
  DROP,
  job,
  loseFirstReply,
  PASS,
  problem,
  proxy,
  SERVER,
  SILENCE,
  statuses,
  TOKEN,
} from "./support.js";

const REFUSING = process.env.REFUSING_URL;

test("a job whose every reply is lost once is still done once", async (t) => {
  const front = await proxy(t, loseFirstReply);
  const unlucky = new Client(front.url);
  const handoff = job();
  const session_id = handoff.source_session_id;
  const checkpoint = (expected_version) => ({ session_id, expected_version, state: expected_version });

  await unlucky.putSession(checkpoint(0));
  const asked = await unlucky.ask({ ...handoff, checkpoint: checkpoint(1) });
  const handler = t.mock.fn(() => PASS);
  assert.deepEqual(await drain(handoff, handler, unlucky), []);
  const { handoff_id } = await unlucky.wait(asked);
  const receipt = await unlucky.consume({ handoff_id, consumer: "editor", checkpoint: checkpoint(2) });

  assert.equal(receipt.status, "consumed");
  assert.equal(handler.mock.callCount(), 1);
  assert.deepEqual(await statuses(asked), ["valid"]);
  assert.equal((await client.getSession({ session_id })).version, 3);
  assert.equal(front.requests.filter((request) => request.isRepeat).length * 2, front.requests.length);
});

test("each write in a batch has a key of its own", async (t) => {
  const front = await proxy(t, loseFirstReply);
  const put = { op: "put_session", body: { session_id: "batched", expected_version: 0, state: 1 } };
  const { results } = await new Client(front.url).batch({ operations: [put, put, { op: "get_caller" }] });
  assert.deepEqual(
    results.map((each) => each.status),
    [200, 409, 200],
  );
  assert.equal(put.body.request_key, undefined);
});

test("a write that was given up can be repeated with its error's key", async (t) => {
  const front = await proxy(t, loseFirstReply);
  const write = { session_id: "given-up", expected_version: 0, state: 1 };
  const error = await new Client(front.url, { retryForMs: 0 }).putSession(write).catch((error) => error);
  assert.deepEqual([error.code, error.status], ["store_unavailable", null]);
  assert.equal((await client.putSession({ ...write, request_key: error.request_key })).version, 1);
});

test("a batch that was given up can be repeated with its error's key", async (t) => {
  const front = await proxy(t, loseFirstReply);
  const operations = [0, 1].map((expected_version) => ({
    op: "put_session",
    body: { session_id: "given-up-batch", expected_version, state: 1 },
  }));
  const error = await new Client(front.url, { retryForMs: 0 }).batch({ operations }).catch((error) => error);
  const { results } = await client.batch({ operations, request_key: error.request_key });
  assert.deepEqual(
    results.map((each) => each.body.version),
    [1, 2],
  );
  assert.equal(results[0].status, 200);
});

test("an ask that joined a handoff can be repeated with its key", async (t) => {
  const first = job({ handoff_id: "joined" });
  await client.ask(first);
  const front = await proxy(t, async (_, forward) => {
    const reply = await forward();
    return reply.status === 409 ? reply : DROP;
  });
  const second = { ...first, handoff_id: "joiner" };
  const error = await new Client(front.url, { retryForMs: 0 }).ask(second).catch((error) => error);
  assert.equal(error.code, "store_unavailable");
  for (const request_key of [error.request_key, "mine", "mine"]) {
    assert.equal((await client.ask({ ...second, request_key })).handoff_id, "joined");
  }
});

test("a load balancer's own 5xx is repeated, and bailiff's 500 is not", async (t) => {
  const balancer = await proxy(t, (request, forward) =>
    request.isRepeat ? forward() : { status: 521, body: "<h1>Down</h1>" },
  );
  assert.equal((await new Client(balancer.url).getCaller()).name, "suite");
  const damaged = await proxy(t, () => problem(500, "store_damaged"));
  await assert.rejects(new Client(damaged.url).getCaller(), { code: "store_damaged" });
  assert.equal(damaged.requests.length, 1);
});

test("a token is not asked for again once the request may have arrived", async (t) => {
  const front = await proxy(t, loseFirstReply);
  const unlucky = new Client([front.url, SERVER]);
  const lost = { code: "store_unavailable", message: /secret is lost/ };
  await assert.rejects(unlucky.createToken({ name: "lost", scopes: ["work"] }), lost);
  const operations = [{ op: "create_token", body: { name: "lost-in-batch", scopes: ["work"] } }];
  await assert.rejects(new Client(front.url).batch({ operations }), lost);
  assert.equal(front.requests.length, 2);
  assert.ok((await client.revokeToken({ name: "lost" })).revoked_at);
});

test("a token is asked for again where nothing can have been done", async (t) => {
  const busy = await proxy(t, () => problem(429, "overloaded"));
  const { token } = await new Client([REFUSING, busy.url, SERVER]).createToken({
    name: "third",
    scopes: ["work"],
  });
  assert.equal((await new Client(SERVER, { token }).getCaller()).name, "third");
});

test("no repeat comes before Retry-After", async (t) => {
  const busy = problem(429, "overloaded", { "retry-after": "1" });
  const front = await proxy(t, (request, forward) => (request.isRepeat ? forward() : busy));
  await new Client(front.url).getCaller();
  const [first, second] = front.requests;
  assert.ok(second.at - first.at >= 1000);
});

test("a Retry-After beyond the client's patience ends the call", async (t) => {
  for (const after of ["3600", new Date(Date.now() + 3_600_000).toUTCString()]) {
    const front = await proxy(t, () => problem(503, "store_unavailable", { "retry-after": after }));
    await assert.rejects(
      new Client(front.url).getCaller(),
      (error) => error.cause.code === "store_unavailable",
    );
    assert.equal(front.requests.length, 1);
  }
});

test("a call passes over servers that fail, and the next starts at the one that answered", async (t) => {
  const failing = [
    await proxy(t, () => problem(503, "store_unavailable", { "retry-after": "3600" })),
    await proxy(t, () => ({ status: 502, body: "<h1>Bad gateway</h1>" })),
    await proxy(t, (_, forward) => forward().then(() => DROP)),
  ];
  const roaming = new Client([REFUSING, ...failing.map((each) => each.url), SERVER].join(), {
    retryForMs: 0,
  });
  for (const expected_version of [0, 1]) {
    const { version } = await roaming.putSession({ session_id: "roaming", expected_version, state: null });
    assert.equal(version, expected_version + 1);
  }
  assert.deepEqual(
    failing.map((each) => each.requests.length),
    [1, 1, 1],
  );
});

test("a silent server is given up", async (t) => {
  const silent = await proxy(t, () => SILENCE);
  await assert.rejects(new Client(silent.url).getCaller({}, { silenceMs: 50, retryForMs: 0 }), /timed out/);
});

test("a call stays at a server that shows signs of life, and leaves once it has frozen", async (t) => {
  let probes = 0;
  const frozen = await proxy(
    t,
    () => SILENCE,
    () => (++probes === 1 ? "{}" : SILENCE),
  );
  const { name } = await new Client([frozen.url, SERVER], { silenceMs: Infinity }).getCaller();
  assert.deepEqual([name, probes], ["suite", 2]);
});

test("a long poll is not taken for silence", async () => {
  const { handoff_id } = await client.ask(job());
  const view = await client.getHandoff({ handoff_id, wait_ms: 600 }, { silenceMs: 400 });
  assert.equal(view.state, "queued");
});

test("a refusal is not repeated", async (t) => {
  const front = await proxy(t);
  await assert.rejects(new Client(front.url).getHandoff({ handoff_id: "none" }), { code: "not_found" });
  assert.equal(front.requests.length, 1);
});

test("a URL may have a path", async (t) => {
  const front = await proxy(t, () => ({ status: 200, body: "{}" }));
  await new Client(`${front.url}/bailiff/`).getHandoff({ handoff_id: ".." });
  assert.equal(front.requests[0].url, "/bailiff/v1/handoffs/%2E%2E");
});

test("the token is in no inspection or error, and follows no redirect", async (t) => {
  const elsewhere = await proxy(t);
  const moved = await proxy(t, ({ headers }) => ({
    status: 307,
    headers: { location: elsewhere.url },
    body: headers.authorization,
  }));
  const failureOf = async (...given) => new Client(...given).getCaller({}, { retryForMs: 0 });
  const errors = await Promise.all(
    [
      [moved.url],
      [REFUSING],
      [TOKEN],
      [`http://me:${TOKEN}@127.0.0.1`],
      [SERVER, { token: `${TOKEN}\nx` }],
      [SERVER, { token: `${TOKEN}x` }],
    ].map((given) => failureOf(...given).catch((error) => error)),
  );

  const kinds = [
    "unexpected_reply",
    "store_unavailable",
    "TypeError",
    "TypeError",
    "TypeError",
    "unauthenticated",
  ];
  assert.deepEqual(
    errors.map((error) => error.code ?? error.name),
    kinds,
  );
  assert.deepEqual(elsewhere.requests, []);
  const shown =
    inspect([client, errors], { depth: null, showHidden: true }) + JSON.stringify([client, errors]);
  assert.ok(!shown.includes(TOKEN));
});
