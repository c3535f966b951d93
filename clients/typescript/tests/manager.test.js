import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, fingerprint, hasPassed, Problem, resultHash } from "bailiff-client";
import { z } from "zod";
import { classOf, client, drain, job, PASS, proxy, REJECT, SERVER, TOKEN } from "./support.js";

const Review = z.object({ verdict: z.enum(["pass", "reject"]) });

test("a reject is a result, and its checkpoint is applied once", async () => {
  const handoff = job({ return_contract: Review });
  const asked = await client.ask(handoff);
  const [{ result, passed }] = await Promise.all([client.wait(asked), drain(handoff, () => REJECT)]);
  assert.deepEqual([result.output, passed], [REJECT.output, false]);
  assert.equal(result.result_hash, resultHash(REJECT.output));

  const session_id = handoff.source_session_id;
  const checkpoint = { session_id, expected_version: 0, state: { next: 2 } };
  const consume = () => client.consume({ handoff_id: asked.handoff_id, consumer: "editor", checkpoint });
  assert.equal((await consume()).status, "consumed");
  assert.equal((await consume()).status, "already_consumed");
  const { version, state } = await client.getSession({ session_id });
  assert.deepEqual({ version, state }, { version: 1, state: { next: 2 } });
});

test("ask follows a question that stands under another id, and applies its checkpoint", async () => {
  const first = job({ handoff_id: "standing" });
  await client.ask(first);
  const checkpoint = { session_id: "latecomer", expected_version: 0, state: "asked" };
  const second = { ...first, handoff_id: "other", source_session_id: "latecomer", checkpoint };
  await assert.rejects(client.submit(second), { code: "already_asked", handoff_id: "standing" });

  assert.equal((await client.ask(second)).handoff_id, "standing");
  const { state, open } = await client.getSession({ session_id: "latecomer" });
  assert.deepEqual([state, open.map((each) => each.handoff_id)], ["asked", ["standing"]]);
});

test("wait polls again when a long poll ends with nothing", async (t) => {
  const handoff = job();
  const asked = await client.ask(handoff);
  const body = JSON.stringify(await client.getHandoff({ handoff_id: asked.handoff_id }));
  const front = await proxy(t, (request, forward) => (request.isRepeat ? forward() : { status: 200, body }));
  const waiting = new Client(front.url).wait(asked);
  await front.until(2, "wait_ms=20000");
  await drain(handoff, () => PASS);
  assert.equal((await waiting).passed, true);
});

test("a failed or cancelled handoff is no verdict", async () => {
  const doomed = job({ policy: { max_attempts: 1 } });
  const failed = await client.ask(doomed);
  await drain(doomed, () => Promise.reject(new Error("No model.")));
  const cancelled = await client.ask(job());
  await client.cancel({ handoff_id: cancelled.handoff_id });

  for (const [state, asked] of Object.entries({ failed, cancelled })) {
    await assert.rejects(client.wait(asked), { code: `handoff_${state}`, handoff_id: asked.handoff_id });
  }
  await client.forget({ resource_id: doomed.resource_id });
  await assert.rejects(client.wait(failed), { code: "pruned", handoff_id: failed.handoff_id });
});

test("a delivery shows a reject that came after the wait", async () => {
  const handoff = job();
  const { handoff_id } = await client.ask(handoff);
  const claim = { ...classOf(handoff), worker_session_id: "slow" };
  const [{ attempt_id, lease_token, fingerprint }] = (await client.claim(claim)).attempts;
  await client.release({ attempt_id, lease_token });
  await drain(handoff, () => PASS);
  assert.equal(hasPassed(await client.consume({ handoff_id, consumer: "early" })), true);

  const late = client.complete({ attempt_id, lease_token, fingerprint, ...REJECT });
  await assert.rejects(late, { code: "lease_lost" });
  assert.equal(hasPassed(await client.consume({ handoff_id, consumer: "late" })), false);
});

test("a signal ends a wait with its reason", async (t) => {
  const front = await proxy(t);
  const stop = new AbortController();
  const waiting = new Client(front.url).wait(await client.ask(job()), { signal: stop.signal });
  await front.until(1, "");
  stop.abort(new Error("Enough."));
  await assert.rejects(waiting, (error) => error === stop.signal.reason);
});

test("a panel's tally is not held to the contract of its votes", async () => {
  const seats = ["left", "right"];
  const return_contract = Review.extend({ reason: z.string() });
  const asked = await client.ask(job({ target_worker_class: undefined, panel: { seats }, return_contract }));
  for (const name of seats) {
    const { token } = await client.createToken({ name, scopes: ["work"] });
    const vote = () => ({ output: { verdict: "pass", reason: name } });
    await drain({ target_worker_class: name }, vote, new Client(SERVER, { token }));
  }
  for (const awaited of [asked, { handoff_id: asked.handoff_id, return_contract }]) {
    assert.equal((await client.wait(awaited)).result.output.positive_votes, 2);
  }
});

test("a pruned result keeps its verdict, and only its earlier consumers", async () => {
  const handoff = job({ return_contract: Review });
  const { handoff_id } = await client.ask(handoff);
  await drain(handoff, () => PASS);
  await client.consume({ handoff_id, consumer: "editor" });
  assert.equal((await client.forget({ resource_id: handoff.resource_id })).handoffs, 1);

  const { passed, question, result, pruned_at } = await client.wait(await client.ask(handoff));
  assert.deepEqual([passed, question, result.output, typeof pruned_at], [true, null, null, "string"]);
  const again = await client.consume({ handoff_id, consumer: "editor" });
  assert.deepEqual([again.status, again.result.output], ["already_consumed", null]);
  await assert.rejects(client.consume({ handoff_id, consumer: "newcomer" }), { status: 410, code: "pruned" });
});

test("a refusal is a Problem with the server's code and members", async () => {
  const write = { session_id: "contested", expected_version: 0, state: null };
  await client.putSession(write);
  await assert.rejects(client.putSession(write), Problem);
  await assert.rejects(client.putSession(write), { status: 409, code: "version_conflict", version: 1 });
  await assert.rejects(client.submit(job({ task_or_gate: "" })), { pointer: "/task_or_gate" });
});

test("any id survives a path and a query", async () => {
  for (const id of [".", "..", "a/../b", "%2F", "a b+c&d=e?f#g", "第一回 😀", "$&", "{name}", "\\"]) {
    await client.submit(job({ handoff_id: id, resource_id: id }));
    assert.equal((await client.getHandoff({ handoff_id: id })).handoff_id, id);
    const { handoffs } = await client.listHandoffs({
      resource_id: id,
      newest_first: true,
      cursor: undefined,
    });
    assert.deepEqual(
      handoffs.map((each) => each.handoff_id),
      [id],
    );
    assert.equal((await client.cancel({ handoff_id: id })).state, "cancelled");
  }
  await assert.rejects(client.getHandoff({}), /needs a handoff_id/);
});

test("an item is previewed, gets the verdict of the same text, and goes", async () => {
  const handoff = job({ item: { source: "book" }, return_contract: z.object({ verdict: z.string() }) });
  const task_or_gate = (handoff.task_or_gate = handoff.resource_id);
  const twin = { ...handoff, resource_id: `${handoff.resource_id}/twin` };
  const { resource_id, item } = twin;
  const preview = async () => {
    const items = [{ resource_id, item, fingerprint: fingerprint(twin) }];
    return (await client.previewStanding({ handoff, items })).items.map((each) => each.standing);
  };
  assert.deepEqual(await preview(), ["unasked"]);

  const asked = await client.ask(handoff);
  assert.deepEqual([asked.changed, asked.fingerprint], [["new"], fingerprint(twin)]);
  await drain(handoff, () => REJECT);
  assert.deepEqual(await preview(), ["reject"]);
  const { result } = await client.wait(await client.ask(twin));
  assert.equal(result.provenance.carried_from, asked.handoff_id);
  const history = await client.getHistory({ resource_id });
  assert.deepEqual([history.names, history.versions[0].handoffs[0].stands], [[resource_id], true]);

  await client.markGone({ task_or_gate, resource_id: handoff.resource_id });
  const standing = await client.getStanding({ task_or_gate });
  assert.deepEqual(
    standing.items.map((each) => [each.resource_id, each.standing]),
    [[resource_id, "reject"]],
  );
  const { items } = await client.listItems({ task_or_gate });
  assert.deepEqual(
    items.map((each) => each.is_gone),
    [true, false],
  );
});

test("each of the server's operations is a method, which keys it if it is a write", async (t) => {
  const reply = await fetch(`${SERVER}/openapi.json`, { headers: { authorization: `Bearer ${TOKEN}` } });
  const paths = Object.entries((await reply.json()).paths).filter(([path]) => path.startsWith("/v1/"));
  const front = await proxy(t, () => ({ status: 200, body: "{}" }));
  const recorded = new Client(front.url);
  const names = [];
  for (const [path, methods] of paths) {
    for (const [method, { operationId, requestBody }] of Object.entries(methods)) {
      const name = operationId.replace(/_(.)/g, (_, letter) => letter.toUpperCase());
      names.push(name);
      assert.ok(recorded[name], `${name} is missing`);
      await recorded[name](name === "batch" ? { operations: [] } : { [path.match(/{(\w+)}/)?.[1]]: "id" });

      const sent = front.requests.at(-1);
      assert.deepEqual(
        [sent.method, sent.url.split("?")[0]],
        [method.toUpperCase(), path.replace(/{\w+}/, "id")],
      );
      const takesKey =
        method === "delete" || requestBody?.content["application/json"].schema.properties?.request_key;
      const needsKey = Boolean(takesKey) && !["createToken", "batch"].includes(name);
      assert.equal((sent.url + sent.text).includes("request_key"), needsKey, name);
    }
  }
  assert.deepEqual(Object.keys(recorded).sort(), names.sort());
});
