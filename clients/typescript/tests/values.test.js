import assert from "node:assert/strict";
import { test } from "node:test";
import { decode, fingerprint, parseJson, stringifyJson } from "bailiff-client";
import { z } from "zod";
import * as mini from "zod/mini";
import { client, drain, job } from "./support.js";

const LEAST = -(2n ** 63n);
const MOST = 2n ** 64n - 1n;
const ODD = 2n ** 53n + 1n;
const verdict = z.enum(["pass", "reject"]);

test("64-bit integers survive a question, an answer and a checkpoint", async () => {
  const numbers = [
    LEAST,
    -ODD,
    -(2 ** 53 - 1),
    0,
    0.1,
    2 ** 53 - 1,
    2n ** 53n,
    ODD,
    MOST,
    1e20,
    1e21,
    `${ODD}`,
  ];
  const handoff = job({ job: { input: numbers, rubric: "Copy them." } });
  const asked = await client.ask(handoff);
  await drain(handoff, ({ question }) => ({ output: { verdict: "pass", numbers: question.input } }));
  const session_id = handoff.source_session_id;
  const checkpoint = { session_id, expected_version: 0, state: numbers };
  const { result } = await client.consume({ handoff_id: asked.handoff_id, consumer: "editor", checkpoint });

  assert.deepEqual(result.output.numbers, numbers);
  assert.deepEqual((await client.getSession({ session_id })).state, numbers);
  assert.equal((await client.checkBundle({ bundle: await client.export({ session_id }) })).ok, true);
});

test("the server enforces a Zod contract's big bounds to the last digit", async () => {
  const return_contract = z.object({
    verdict,
    id: z
      .uint64()
      .gt(ODD)
      .max(MOST - 1n),
    small: z.int64().multipleOf(2n).multipleOf(3n),
    kind: z.literal(ODD),
    spare: z.bigint().default(MOST),
  });
  const handoff = job({ return_contract, policy: { max_attempts: 9 } });
  const asked = await client.ask(handoff);
  const good = { verdict: "pass", id: ODD + 1n, small: 6n, kind: ODD };
  const changes = [
    { id: ODD },
    { id: MOST },
    { small: 3n },
    { small: 4n },
    { small: 2n ** 63n + 4n },
    { kind: ODD - 1n },
    {},
  ];
  const errors = await drain(handoff, (packet) => ({
    output: { ...good, ...changes[packet.attempt_number - 1] },
  }));

  assert.deepEqual(
    errors.map((error) => error.code),
    Array(6).fill("semantic_invalid"),
  );
  assert.deepEqual((await client.wait(asked)).result.output, { ...good, spare: MOST });
  assert.equal(asked.fingerprint, fingerprint(handoff));
});

test("wait applies a contract's transforms, and the refinements that the server cannot", async () => {
  const return_contract = z.object({ verdict, words: z.string().transform((text) => text.split(" ")) });
  const handoff = job({ return_contract });
  const asked = await client.ask(handoff);
  await drain(handoff, () => ({ output: { verdict: "pass", words: "dark night" } }));
  assert.deepEqual((await client.wait(asked)).result.output.words, ["dark", "night"]);
  const stricter = return_contract.refine(({ words }) => words.length > 2);
  await assert.rejects(client.wait({ ...asked, return_contract: stricter }), z.core.$ZodError);
});

test("decode gives each number the kind that the schema asks for", () => {
  const tree = z.object({
    id: z.int64(),
    get below() {
      return z.array(tree).optional();
    },
  });
  const tagged = (kind, n) => z.object({ kind: z.literal(kind), n });
  const either = z.discriminatedUnion("kind", [tagged("real", z.number()), tagged("whole", z.bigint())]);
  const cases = [
    [tree, { id: 1, below: [{ id: 2 }] }, { id: 1n, below: [{ id: 2n }] }],
    [z.number(), 10n ** 18n, 1e18],
    [z.literal([1n, 1e18]).array(), [1, 10n ** 18n], [1n, 1e18]],
    [z.tuple([z.number()], z.bigint()), [1, 2], [1, 2n]],
    [z.record(z.string(), z.bigint().nullable()), { a: 1, b: null }, { a: 1n, b: null }],
    [z.object({}).catchall(z.bigint()), { constructor: 1 }, { constructor: 1n }],
    [z.union([z.number(), z.bigint()]), ODD, ODD],
    [
      either.array(),
      [
        { kind: "real", n: 1 },
        { kind: "whole", n: 1 },
      ],
      [
        { kind: "real", n: 1 },
        { kind: "whole", n: 1n },
      ],
    ],
    [z.object({ a: z.bigint() }).and(z.object({ b: z.bigint() })), { a: 1, b: 2 }, { a: 1n, b: 2n }],
    [z.lazy(() => z.bigint().transform(String)), 1, "1"],
    [mini.array(mini.int64()), [1], [1n]],
  ];
  for (const [schema, value, expected] of cases) assert.deepEqual(decode(schema, value), expected);
  assert.throws(() => decode(z.bigint(), 1.5), z.core.$ZodError);
});

test("a contract that JSON Schema cannot express is refused", async () => {
  await assert.rejects(client.ask(job({ return_contract: z.object({ verdict, at: z.date() }) })), /Date/);
});

test("__proto__ and its like are ordinary keys", async () => {
  for (const number of [1, ODD]) {
    const text = `{"__proto__":{"admin":${number}},"constructor":1,"toJSON":2,"isLosslessNumber":true}`;
    const handoff = job({ job: { input: parseJson(text), rubric: "Any." } });
    const { handoff_id, fingerprint: given } = await client.ask(handoff);
    const { input } = (await client.getHandoff({ handoff_id })).question;
    assert.deepEqual([stringifyJson(input), input.admin, given], [text, undefined, fingerprint(handoff)]);
  }
});

test("a Map keeps integer-like keys in the author's order, and has the object's fingerprint", async () => {
  const input = new Map(Object.entries({ b: 1 })).set("10", 2).set("9", 3);
  const handoff = job({ job: { input, rubric: "Any." } });
  const { handoff_id, fingerprint: given } = await client.ask(handoff);
  assert.match((await client.relayExport({ handoff_id })).text, /"b": ?1,\s*"10": ?2,\s*"9": ?3/);
  assert.equal(given, fingerprint({ ...handoff, job: { input: Object.fromEntries(input), rubric: "Any." } }));
});

test("what JSON cannot hold is refused, never changed", () => {
  const cycle = [];
  cycle.push(cycle);
  const bad = [NaN, Infinity, MOST + 1n, LEAST - 1n, "\ud800", { "\udc00": 1 }, [undefined], Array(1), cycle];
  for (const value of [...bad, () => 1, new Set(), new Map([[1, 1]]), Promise.resolve(), new Uint8Array(1)]) {
    assert.throws(() => stringifyJson({ value }), TypeError);
  }
  assert.equal(stringifyJson({ gone: undefined, at: new Date(0) }), '{"at":"1970-01-01T00:00:00.000Z"}');
});

/** Handoffs of awkward values, the same for each seed. */
function* randomHandoffs(seed, count) {
  let state = seed;
  const word = () => (state = BigInt.asUintN(64, state * 6364136223846793005n + 1442695040888963407n));
  const below = (n) => Number(word() >> 33n) % n;
  const pick = (...options) => options[below(options.length)];
  const some = (make) => Array.from({ length: below(5) }, make);
  const letter = () => pick(...'ab019 "\\/\0\n\x1f\x7f\u0080é€\u2028\ue000\uffff：😀𐀀\u{10ffff}');
  const text = () => pick(some(letter).join(""), some(letter).join(""), "__proto__", `${below(12)}`);
  const double = () => new Float64Array(BigUint64Array.of(word()).buffer).filter(Number.isFinite)[0] ?? -0;
  const number = () =>
    pick(
      double(),
      (below(2001) - 1000) * 10 ** (below(50) - 25),
      Number(word()),
      word() >> BigInt(below(20)),
      BigInt.asIntN(64, word()),
      pick(LEAST, MOST, -0, 5e-324, 2 ** 63, -(2 ** 63), 2 ** 64),
    );
  const object = (make) => Object.fromEntries(some(() => [text(), make()]));
  const value = (depth) =>
    depth === 0
      ? pick(number(), number(), text(), true, false, null)
      : pick(some, object)(() => value(below(depth)));
  const maybe = (given) => pick(given, given, undefined, null);
  const name = () => `p${pick("", "1", "é", "：", "😀", "\ue000")}`;

  for (let i = 0; i < count; i++) {
    const judged = {
      input: [some(number), value(3)],
      rubric: pick(value(2), "", false),
      subject_id: maybe(name()),
      contract_id: maybe(text()),
      independent_gate: maybe(pick(true, false)),
    };
    yield job({
      instructions: maybe(text()),
      artifact_refs: maybe(some(() => pick(text(), object(number)))),
      input_fingerprints: maybe(some(text)),
      context_policy: maybe(object(() => value(1))),
      permissions: maybe(
        Object.fromEntries(some(() => [pick("9", "10", "：", "😀", "__proto__"), pick(true, false)])),
      ),
      return_contract: pick({}, true, { examples: [value(1)] }),
      ...pick(
        { job: judged },
        { job: judged, item: {} },
        { job: judged, item: { source: "book" } },
        { job: null },
      ),
    });
  }
}

test("fingerprints of random questions are the server's", async () => {
  const handoffs = [...randomHandoffs(7n, 300)];
  const { results } = await client.batch({ operations: handoffs.map((body) => ({ op: "submit", body })) });
  assert.equal(results.length, 300);
  for (const [i, { body }] of results.entries()) {
    assert.equal(body.fingerprint ?? body.detail, fingerprint(handoffs[i]), stringifyJson(handoffs[i]));
  }
  // What comes back must hash the same too.
  const reads = results.map(({ body }) => ({ op: "get_handoff", body: { handoff_id: body.handoff_id } }));
  for (const { body } of (await client.batch({ operations: reads })).results) {
    const { permissions = [], ...question } = body.question;
    const granted = Object.fromEntries(permissions.map((name) => [name, true]));
    assert.equal(
      fingerprint({ ...question, permissions: granted, job: body.semantic ? question : null }),
      body.fingerprint,
    );
  }
});
