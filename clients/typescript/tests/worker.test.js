import assert from "node:assert/strict";
import { test } from "node:test";
import { AttemptFailed, Client } from "bailiff-client";
import {
  aborted,
  classOf,
  client,
  drain,
  DROP,
  job,
  PASS,
  proxy,
  REJECT,
  SERVER,
  SILENCE,
  statuses,
} from "./support.js";

const isHeartbeat = (request) => request.url.endsWith("/heartbeat");

// Heartbeats come four times a lease. The server's lease stays long, so that a stall decides no test.
function hurried(decide = (_, forward) => forward()) {
  return async (request, forward) => {
    if (request.url !== "/v1/claims") return decide(request, forward);
    const { attempts } = JSON.parse((await forward()).body);
    return {
      status: 200,
      body: JSON.stringify({ attempts: attempts.map((each) => ({ ...each, lease_ms: 100 })) }),
    };
  };
}

test("heartbeats extend the lease while the handler runs, and it never sees the lease's token", async (t) => {
  const front = await proxy(t, hurried());
  const handoff = job();
  const asked = await client.ask(handoff);
  const handler = async (packet) => {
    assert.equal(packet.lease_token, undefined);
    await front.until(3, "/heartbeat");
    const { expires_at } = await client.getAttempt({ attempt_id: packet.attempt_id });
    assert.ok(expires_at > packet.expires_at);
    return { text: 'Here: {"verdict": "pass"}', provenance: { model: "small" }, usage: { input_tokens: 7 } };
  };
  assert.deepEqual(await drain(handoff, handler, new Client(front.url)), []);
  const { result, attempts } = await client.wait(asked);
  assert.deepEqual(
    [result.verdict, result.provenance.model, attempts[0].usage],
    ["pass", "small", { input_tokens: 7 }],
  );
});

test("a cancel aborts the handler", async (t) => {
  const front = await proxy(t, hurried());
  const handoff = job();
  const asked = await client.ask(handoff);
  const handler = async ({ handoff_id }, signal) => {
    await client.cancel({ handoff_id });
    await aborted(signal);
    throw new Error("Interrupted.");
  };
  const errors = await drain(handoff, handler, new Client(front.url));
  assert.deepEqual(
    errors.map((error) => error.code),
    ["lease_lost"],
  );
  assert.deepEqual(await statuses(asked), ["cancelled"]);
});

test("a worker that was cut off learns that its lease is lost, and its late reject is noted", async (t) => {
  let isCutOff = true;
  const front = await proxy(t, (request, forward) => (isCutOff && isHeartbeat(request) ? DROP : forward()));
  const handoff = job();
  const asked = await client.ask(handoff);
  const handler = async (_, signal) => {
    const claim = { ...classOf(handoff), worker_session_id: "successor", wait_ms: 60_000 };
    const [{ attempt_id, lease_token, fingerprint }] = (await client.claim(claim)).attempts;
    await client.complete({ attempt_id, lease_token, fingerprint, ...PASS });
    isCutOff = false;
    await aborted(signal);
    assert.equal(signal.reason.code, "lease_lost");
    return REJECT;
  };
  const errors = await drain(handoff, handler, new Client(front.url), { lease_ms: 200 });
  assert.deepEqual(
    errors.map((error) => error.code),
    ["lease_lost"],
  );
  const { result, flags, passed } = await client.wait(asked);
  assert.deepEqual([result.verdict, flags, passed], ["pass", ["discarded_negative"], false]);
});

test("a heartbeat turns from a silent server to the next", async (t) => {
  const silent = await proxy(
    t,
    hurried(() => SILENCE),
  );
  const next = await proxy(t);
  const handoff = job();
  const asked = await client.ask(handoff);
  const handler = () => next.until(2, "/heartbeat").then(() => PASS);
  // Should a stall send another call to the silent one, that must not wait for long.
  assert.deepEqual(
    await drain(handoff, handler, new Client([silent.url, next.url], { silenceMs: 5000 })),
    [],
  );
  assert.deepEqual(await statuses(asked), ["valid"]);
});

test("a heartbeat that comes after the answer does not disown it", async (t) => {
  const refused = new AbortController();
  const front = await proxy(
    t,
    hurried(async (request, forward) => {
      const reply = await forward();
      if (isHeartbeat(request) && reply.status === 409) refused.abort();
      return isHeartbeat(request) || request.isRepeat ? reply : aborted(refused.signal).then(() => DROP);
    }),
  );
  const handoff = job();
  await client.ask(handoff);
  assert.deepEqual(await drain(handoff, () => PASS, new Client(front.url)), []);
  assert.equal(front.to("/complete").length, 2);
});

test("an error or a bad answer ends its attempt, and the worker goes on", async () => {
  const handoff = job({ policy: { max_attempts: 9 } });
  const asked = await client.ask(handoff);
  const cutOff = new AttemptFailed("Cut off \ud800", { partial_text: '{"verdict": "reject", "rea' });
  const turns = [
    () => Promise.reject(cutOff),
    () => Promise.reject(new RangeError("The key is made-up-secret.")),
    () => undefined,
    () => ({ output: { verdict: NaN } }),
    () => ({ output: { verdict: "pass", notes: "x".repeat(2 ** 20) } }),
    () => ({ output: {} }),
    () => PASS,
  ];
  const errors = await drain(handoff, (packet) => turns[packet.attempt_number - 1]());

  const kinds = [
    "AttemptFailed",
    "RangeError",
    "invalid_request",
    "TypeError",
    "too_large",
    "semantic_invalid",
  ];
  assert.deepEqual(
    errors.map((error) => error.code ?? error.name),
    kinds,
  );
  assert.deepEqual(await statuses(asked), [...Array(5).fill("failed"), "invalid", "valid"]);
  const { attempts, flags } = await client.wait(asked);
  assert.match(attempts[0].detail, /Cut off/);
  assert.match(attempts[1].detail, /RangeError/);
  assert.doesNotMatch(attempts[1].detail, /made-up-secret/);
  assert.deepEqual(flags, ["discarded_negative"]);
});

test("a reject that cannot be sent still flags the pass after it, and its error is not stored", async () => {
  const secretive = {
    toJSON() {
      throw new RangeError("The key is made-up-secret.");
    },
  };
  const answers = [
    { output: { score: NaN, id: 1n, verdict: "reject" } },
    { text: '{"verdict": "reject", "reason": "\ud83d' },
    { ...REJECT, provenance: { model: "" } },
    { ...REJECT, usage: { notes: "x".repeat(3000) } },
    { ...REJECT, usage: secretive },
    REJECT.output,
  ];
  for (const answer of answers) {
    const handoff = job();
    const asked = await client.ask(handoff);
    await drain(handoff, (packet) => (packet.attempt_number === 1 ? answer : PASS));
    assert.deepEqual(await statuses(asked), ["failed", "valid"]);
    const { flags, attempts } = await client.wait(asked);
    assert.deepEqual(flags, ["discarded_negative"]);
    assert.doesNotMatch(attempts[0].detail, /made-up-secret/);
  }
});

test("a reject that was cut off by the loss of its lease is noted", async (t) => {
  const front = await proxy(t, hurried());
  const handoff = job();
  const asked = await client.ask(handoff);
  const handler = async ({ handoff_id }, signal) => {
    await client.cancel({ handoff_id });
    await aborted(signal);
    throw new AttemptFailed("Cut off.", { partial_text: '{"verdict": "reject", "rea' });
  };
  await drain(handoff, handler, new Client(front.url));
  await client.retry({ handoff_id: asked.handoff_id });
  await drain(handoff, () => PASS);
  assert.deepEqual((await client.wait(asked)).flags, ["discarded_negative"]);
});

test("a lease that was on its way at a stop is given back", async (t) => {
  const stop = new AbortController();
  const front = await proxy(t, async (_, forward) => {
    const reply = await forward();
    if (stop.signal.aborted) return reply;
    stop.abort();
    return SILENCE;
  });
  const handoff = job();
  const asked = await client.ask(handoff);
  await new Client(front.url).work(classOf(handoff), () => PASS, { signal: stop.signal });
  assert.deepEqual(await statuses(asked), ["released"]);
});

test("an error's retry_after_ms holds the next attempt back", async () => {
  const handoff = job();
  const { handoff_id } = await client.ask(handoff);
  await drain(handoff, () => Promise.reject(new AttemptFailed("Slow down.", { retry_after_ms: 600_000.5 })));
  const { waiting, attempts } = await client.getHandoff({ handoff_id });
  assert.deepEqual([waiting.cause, attempts.length], ["backoff", 1]);
});

test("a stop delivers the answers in hand, and gives the other leases back", async () => {
  const first = job();
  const second = job({ target_worker_class: first.target_worker_class });
  const asked = [await client.ask(first), await client.ask(second)];
  const stop = new AbortController();
  let running = 0;
  const handler = async (packet, signal) => {
    if (++running === 2) stop.abort();
    await aborted(signal);
    if (packet.resource_id === first.resource_id) return PASS;
    throw signal.reason;
  };
  await client.work(classOf(first), handler, {
    signal: stop.signal,
    concurrency: 2,
    onError: assert.ifError,
  });
  assert.deepEqual(await Promise.all(asked.map(statuses)), [["valid"], ["released"]]);
});

test("a refused claim ends the worker", async () => {
  const { token } = await client.createToken({ name: "onlooker", scopes: ["observe"] });
  const working = new Client(SERVER, { token }).work(classOf(job()), () => PASS, { concurrency: 2 });
  await assert.rejects(working, { code: "forbidden" });
});

test("a worker that has never reached a server has only the client's patience", async () => {
  const working = new Client(process.env.REFUSING_URL, { retryForMs: 0 }).work(classOf(job()), () => PASS);
  await assert.rejects(working, { code: "store_unavailable", message: /ECONNREFUSED/ });
});
