// A user's program, which must type-check against the package's declarations. It is never run.
import { Client, decode, fingerprint, hasPassed, Problem, type Handler, type Json } from "bailiff-client";
import { z } from "zod";

type Same<A, B> = (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function is<Expected>(): <Actual>(value: Actual, same: Same<Actual, Expected>) => void;

const client = new Client(["http://127.0.0.1:7433"], { token: "secret" });
const Review = z.object({ verdict: z.enum(["pass", "reject"]), id: z.uint64() });
type Review = { verdict: "pass" | "reject"; id: bigint };
const plain = { source_session_id: "draft", resource_id: "ch1", task_or_gate: "tone" };
const typed = { ...plain, job: { input: { id: 1n }, rubric: "Any." }, return_contract: Review };

is<Review | null>()((await client.wait(await client.ask(typed))).result.output, true);
is<Review | null>()((await client.wait({ handoff_id: "h", return_contract: Review })).result.output, true);
is<Json>()((await client.wait(await client.ask(plain))).result.output, true);
is<Json>()(
  (await client.wait(await client.ask({ ...typed, panel: { seats: ["a", "b"] } }))).result.output,
  true,
);
is<Review>()(decode(Review, null), true);
is<string>()(fingerprint(typed), true);
is<string | null>()((await client.listHandoffs()).next_cursor, true);
is<number | null>()((await client.getStanding()).items[0].findings[0].line, true);
is<string[] | undefined>()((await client.submit({ ...typed, item: { source: "book" } })).changed, true);
is<boolean>()(hasPassed(await client.consume({ handoff_id: "h", consumer: "editor" })), true);
await client.batch({ operations: [{ op: "submit", body: typed }, { op: "get_caller" }] });

const handler: Handler = async (packet, signal) => ({ output: [packet.question.input, signal.aborted] });
await client
  .work({ worker_class: "reviewer" }, handler, { signal: AbortSignal.timeout(1) })
  .catch((error) => {
    if (error instanceof Problem) is<string>()(error.code, true);
  });

// @ts-expect-error A member is misspelt.
await client.ask({ ...typed, polcy: {} });
// @ts-expect-error The consumer is missing.
await client.consume({ handoff_id: "h" });
// @ts-expect-error The input is missing.
await client.getHandoff();
// @ts-expect-error The output is not wrapped.
await client.work({ worker_class: "reviewer" }, () => ({ verdict: "pass" }));
// @ts-expect-error The body is another operation's.
await client.batch({ operations: [{ op: "cancel", body: { session_id: "draft" } }] });
