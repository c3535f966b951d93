// The server's operations: what each takes and gives, and the request that carries it.
import { randomUUID } from "node:crypto";
import { jsonSchemaOf } from "./contract.js";
import { resultHash } from "./fingerprint.js";
import { stringifyJson } from "./json.js";
import type * as wire from "./wire.js";

type Read<Input, Output> = { input: Input; output: Output };
type Write<Input, Output> = { input: Input & { request_key?: string }; output: Output };
type Nothing = Record<string, never>;
type Page = { limit?: number; cursor?: string };
type Stretch = { limit?: number; offset?: number };
type Paged<Name extends string, Item> = Record<Name, Item[]> & { next_cursor: string | null };
type OfHandoff = { handoff_id: string };
type OfItem = { task_or_gate: string; resource_id: string };
type Held = { attempt_id: string; lease_token: string };
type Cap = { usd?: number; tokens?: number };
type Ended = { attempt_id: string; status: "failed" | "released" };
type Answered = wire.Completed & { handoff_id: string; attempt_id: string; resource_id: string };
type Reviewed = { review_id: string; gate: string; expires_at: string };
type Inbox = { left: number; free: number };
type Hold = { is_yours: boolean; held_by: string[] };
type Consumption = {
  consumer: string;
  fingerprint?: string;
  result_hash?: string;
  hold?: boolean;
  checkpoint?: wire.Checkpoint;
};

/** The input and output of each operation, by its name on the wire. */
export interface Operations {
  submit: Write<wire.Submission & { checkpoint?: wire.Checkpoint }, wire.Submitted>;
  get_handoff: Read<
    OfHandoff & { wait_ms?: number; unless_unavailable?: boolean; brief?: boolean },
    wire.Handoff
  >;
  list_handoffs: Read<
    Page & {
      state?: wire.State;
      source_session_id?: string;
      task_or_gate?: string;
      resource_id?: string;
      resource_prefix?: string;
      name_part?: string;
      without_seats?: boolean;
      newest_first?: boolean;
    },
    Paged<"handoffs", wire.Handoff>
  >;
  get_overview: Read<
    Nothing,
    {
      handoffs: Record<wire.State, number>;
      deliveries_owed: number;
      effects_in_doubt: number;
      sessions: wire.Budget[];
    }
  >;
  cancel: Write<OfHandoff, wire.Handoff>;
  retry: Write<OfHandoff & { target_worker_class?: string; policy?: wire.Policy }, wire.Handoff>;
  appeal: Write<
    OfHandoff & { reason: string; target_worker_class?: string; source_session_id?: string },
    wire.Submitted & { task_or_gate: string }
  >;

  list_gates: Read<Nothing, { gates: wire.GateTotals[] }>;
  get_board: Read<
    Stretch & {
      task_or_gate: string;
      standing?: wire.Standing;
      flipped?: boolean;
      name_part?: string;
      order?: "attention" | "book";
    },
    wire.Board
  >;
  get_standing: Read<Page & Partial<OfItem>, Paged<"items", wire.ItemStanding>>;
  preview_standing: Read<
    {
      handoff: wire.Submission;
      items: readonly {
        resource_id: string;
        fingerprint: string;
        parts?: Record<string, string>;
        item?: wire.ItemTerms;
      }[];
      /** Add what a ledger would keep of each verdict. */
      with_entries?: boolean;
    },
    { items: wire.Preview[] }
  >;
  preview_submit: Read<wire.Submission, wire.Preview & { views?: wire.Handoff[] }>;
  list_items: Read<Page & Partial<OfItem>, Paged<"items", wire.Item>>;
  mark_gone: Write<OfItem, OfItem>;

  get_history: Read<{ resource_id: string }, wire.History>;
  get_handoff_journal: Read<OfHandoff, { entries: wire.JournalEntry[] }>;
  export: Read<Page & { session_id?: string; resource_id?: string }, wire.Bundle>;
  check_bundle: Read<{ bundle: object }, wire.Audit>;

  claim: Write<wire.Claim, { attempts: wire.Lease[] }>;
  get_attempt: Read<{ attempt_id: string }, wire.Lease>;
  heartbeat: Write<Held, { expires_at: string }>;
  complete: Write<Held & { fingerprint: string } & wire.Answer, wire.Completed>;
  fail: Write<Held & { reason: string; retry_after_ms?: number; partial_text?: string }, Ended>;
  release: Write<Held & { partial_text?: string }, Ended>;

  relay_export: Write<
    OfHandoff & { lease_ms?: number },
    OfHandoff & { attempt_id: string; fingerprint: string; expires_at: string; text: string }
  >;
  relay_import: Write<
    Pick<wire.Answer, "provenance"> & {
      text: string;
      reviewer: string;
      worker_session_id: string;
      attempt_id?: string;
    },
    Answered & { flags: string[] }
  >;
  review_link: Read<OfHandoff, { attempt_id: string; token: string; url: string; expires_at: string }>;
  list_reviews: Read<
    Page,
    Paged<
      "reviews",
      Pick<wire.Lease, "attempt_id" | "handoff_id" | "resource_id" | "task_or_gate"> &
        Reviewed & {
          question_bytes: number;
          seats: number;
          held_by: string[];
          is_free: boolean;
          claimed_at: string;
        }
    >
  >;
  get_review: Read<{ attempt_id: string }, wire.Packet & Reviewed & { quote_pointers: string[] }>;
  get_inbox: Read<Nothing, Inbox>;
  next_review: Write<object, Inbox & { attempt_id: string | null }>;
  hold_review: Write<{ attempt_id: string; take_over?: boolean }, Hold>;
  release_review: Write<{ attempt_id: string }, Hold>;
  answer_review: Write<{ attempt_id: string; fingerprint: string; reviewer?: string } & wire.Reply, Answered>;

  list_routes: Read<Partial<OfHandoff>, { routes: wire.Route[] }>;
  put_budget: Write<{ session_id: string } & Cap, wire.Budget>;
  list_budgets: Read<Stretch, { budgets: (wire.Budget & { is_stopped: boolean })[]; total: number }>;
  get_budget: Read<{ session_id: string }, wire.Budget>;
  estimate: Read<
    wire.Submission & { budget?: Cap },
    OfHandoff & {
      state: wire.State | null;
      route: string | null;
      next_call: wire.Amount;
      most: wire.Amount;
      likely: wire.Amount;
      to_fill_cache: wire.Amount;
      past_calls: number;
      least_cap: wire.Amount;
      in_batch: boolean;
    }
  >;

  put_session: Write<wire.Checkpoint, { session_id: string; version: number }>;
  get_session: Read<{ session_id: string; consumer?: string; limit?: number }, wire.Session>;
  post_event: Write<
    { type: string; idempotency_key: string; payload: unknown; session_id?: string; resource_id?: string },
    { event_id: string; payload_hash: string }
  >;
  list_events: Read<
    Page & { type?: string; session_id?: string; wait_ms?: number },
    Paged<"events", wire.StoredEvent>
  >;
  consume: Write<OfHandoff & Consumption, wire.Consumed>;
  consume_event: Write<
    { event_id: string } & Consumption,
    wire.Delivery & {
      event_id: string;
      event: wire.StoredEvent;
      result: wire.Result | null;
      flags?: string[];
    }
  >;
  ack: Write<{ receipt_id: string }, wire.Receipt>;
  settle_effect: Write<{ receipt_id: string; applied: boolean; call?: number }, wire.Receipt>;
  list_effects: Read<
    Page & { effect?: "pending" | "in_doubt"; consumer?: string; session_id?: string },
    Paged<"effects", wire.Receipt>
  >;

  get_cluster: Read<Nothing, wire.Cluster>;
  journal: Read<Page & { wait_ms?: number }, Paged<"entries", wire.JournalEntry>>;
  check: Read<Nothing, wire.Audit>;
  prune: Write<
    { older_than_ms: number; unconsumed?: boolean; dry_run?: boolean; cursor?: string },
    wire.Pruned
  >;
  forget: Write<
    { resource_id: string; dry_run?: boolean; cursor?: string; copies?: boolean; also?: readonly string[] },
    wire.Pruned
  >;
  compact: Write<object, { compacted: boolean }>;
  get_caller: Read<Nothing, { name: string; scopes: string[]; attempt_id: string | null }>;
  create_token: {
    input: {
      name: string;
      scopes: readonly string[];
      worker_classes?: readonly string[];
      resource_prefix?: string;
      session_prefix?: string;
    };
    output: wire.Token & { token: string };
  };
  list_tokens: Read<Page, Paged<"tokens", wire.Token>>;
  revoke_token: Write<{ name: string }, wire.Token>;
  batch: Write<
    { operations: readonly BatchCall[] },
    { results: { status: number; body: wire.JsonObject }[] }
  >;
}

type Batchable = Exclude<keyof Operations, "batch">;
type BatchCall = { [Op in Batchable]: { op: Op; body?: Operations[Op]["input"] } }[Batchable];

/** What makes a repeat safe: that it changes nothing, a request key, or nothing at all. */
type Repeat = "harmless" | "keyed" | "never";

export const ENDPOINTS: Record<keyof Operations, [method: string, path: string, repeat: Repeat]> = {
  submit: ["POST", "/v1/handoffs", "keyed"],
  get_handoff: ["GET", "/v1/handoffs/{handoff_id}", "harmless"],
  list_handoffs: ["GET", "/v1/handoffs", "harmless"],
  get_overview: ["GET", "/v1/overview", "harmless"],
  cancel: ["POST", "/v1/handoffs/{handoff_id}/cancel", "keyed"],
  retry: ["POST", "/v1/handoffs/{handoff_id}/retry", "keyed"],
  appeal: ["POST", "/v1/handoffs/{handoff_id}/appeal", "keyed"],
  list_gates: ["GET", "/v1/gates", "harmless"],
  get_board: ["GET", "/v1/board", "harmless"],
  get_standing: ["GET", "/v1/standing", "harmless"],
  preview_standing: ["POST", "/v1/standing/previews", "harmless"],
  preview_submit: ["POST", "/v1/standing/submit-previews", "harmless"],
  list_items: ["GET", "/v1/items", "harmless"],
  mark_gone: ["POST", "/v1/items/gone", "keyed"],
  get_history: ["GET", "/v1/resources/{resource_id}/history", "harmless"],
  get_handoff_journal: ["GET", "/v1/handoffs/{handoff_id}/journal", "harmless"],
  export: ["GET", "/v1/export", "harmless"],
  check_bundle: ["POST", "/v1/bundle-checks", "harmless"],
  claim: ["POST", "/v1/claims", "keyed"],
  get_attempt: ["GET", "/v1/attempts/{attempt_id}", "harmless"],
  heartbeat: ["POST", "/v1/attempts/{attempt_id}/heartbeat", "keyed"],
  complete: ["POST", "/v1/attempts/{attempt_id}/complete", "keyed"],
  fail: ["POST", "/v1/attempts/{attempt_id}/fail", "keyed"],
  release: ["POST", "/v1/attempts/{attempt_id}/release", "keyed"],
  relay_export: ["POST", "/v1/handoffs/{handoff_id}/relay", "keyed"],
  relay_import: ["POST", "/v1/relay-replies", "keyed"],
  review_link: ["POST", "/v1/handoffs/{handoff_id}/link", "harmless"],
  list_reviews: ["GET", "/v1/reviews", "harmless"],
  get_inbox: ["GET", "/v1/inbox", "harmless"],
  next_review: ["POST", "/v1/inbox/next", "keyed"],
  hold_review: ["POST", "/v1/reviews/{attempt_id}/hold", "keyed"],
  release_review: ["DELETE", "/v1/reviews/{attempt_id}/hold", "keyed"],
  get_review: ["GET", "/v1/reviews/{attempt_id}", "harmless"],
  answer_review: ["POST", "/v1/reviews/{attempt_id}/answer", "keyed"],
  list_routes: ["GET", "/v1/routes", "harmless"],
  put_budget: ["PUT", "/v1/sessions/{session_id}/budget", "keyed"],
  list_budgets: ["GET", "/v1/budgets", "harmless"],
  get_budget: ["GET", "/v1/sessions/{session_id}/budget", "harmless"],
  estimate: ["POST", "/v1/estimates", "harmless"],
  put_session: ["PUT", "/v1/sessions/{session_id}", "keyed"],
  get_session: ["GET", "/v1/sessions/{session_id}", "harmless"],
  post_event: ["POST", "/v1/events", "keyed"],
  list_events: ["GET", "/v1/events", "harmless"],
  consume: ["POST", "/v1/handoffs/{handoff_id}/consume", "keyed"],
  consume_event: ["POST", "/v1/events/{event_id}/consume", "keyed"],
  ack: ["POST", "/v1/receipts/{receipt_id}/ack", "keyed"],
  settle_effect: ["POST", "/v1/receipts/{receipt_id}/settle", "keyed"],
  list_effects: ["GET", "/v1/effects", "harmless"],
  get_cluster: ["GET", "/v1/cluster", "harmless"],
  journal: ["GET", "/v1/journal", "harmless"],
  check: ["GET", "/v1/check", "harmless"],
  prune: ["POST", "/v1/prune", "keyed"],
  forget: ["POST", "/v1/resources/{resource_id}/forget", "keyed"],
  compact: ["POST", "/v1/compact", "keyed"],
  get_caller: ["GET", "/v1/caller", "harmless"],
  create_token: ["POST", "/v1/tokens", "never"],
  list_tokens: ["GET", "/v1/tokens", "harmless"],
  revoke_token: ["DELETE", "/v1/tokens/{name}", "keyed"],
  batch: ["POST", "/v1/batch", "keyed"],
};

// These go through the whole store, and a repeat after a timeout would only start that again.
const SLOW = ["check", "compact"];
const SLOW_MS = 3_600_000;

/** One call, frozen, so that every try sends the same bytes. */
export interface Request {
  operation: string;
  method: string;
  target: string;
  body: string | undefined;
  key: string | undefined;
  isRepeatable: boolean;
  /** How long the server may rightly hold it. */
  waitMs: number;
}

type Members = Record<string, unknown>;

export function requestFor(operation: keyof Operations, input: object): Request {
  const [method, path] = ENDPOINTS[operation];
  const members = prepared(operation, input, randomUUID());
  const key = members.request_key as string | undefined;
  const calls = operation === "batch" ? (members.operations as BatchCall[]) : undefined;
  if (calls) {
    // The server heeds only the keys of its calls.
    members.request_key = undefined;
    members.operations = calls.map((call, i) => ({
      ...call,
      body: prepared(call.op, call.body, keyFrom(key, i)),
    }));
  }
  const names = calls?.map(({ op }) => op) ?? [operation];

  let target = path.replace(/{(\w+)}/, (_, name: string) => {
    const id = members[name];
    if (typeof id !== "string" || id === "") throw new TypeError(`${operation} needs a ${name}.`);
    members[name] = undefined;
    // Dots too, or a proxy would take the ids . and .. for steps in the path.
    return encodeURIComponent(id).replaceAll(".", "%2E");
  });
  const hasBody = method === "POST" || method === "PUT";
  if (!hasBody) target += queryOf(members);
  return {
    operation,
    method,
    target,
    body: hasBody ? stringifyJson(members) : undefined,
    key,
    isRepeatable: names.every((name) => repeatOf(name) !== "never"),
    waitMs: names.some((name) => SLOW.includes(name)) ? SLOW_MS : Number(members.wait_ms) || 0,
  };
}

/** The key of one part of a call. It follows from the call's, so that a repeat finds it. */
export function keyFrom(key: string | undefined, part: string | number): string {
  return resultHash([part, key]);
}

/** A batch may name an operation that only a newer server knows. */
function repeatOf(operation: keyof Operations): Repeat {
  return Object.hasOwn(ENDPOINTS, operation) ? ENDPOINTS[operation][2] : "never";
}

function prepared(operation: keyof Operations, input: object | undefined, key: string): Members {
  const members: Members = { ...input };
  members.return_contract = jsonSchemaOf(members.return_contract);
  if (operation === "preview_standing" && members.handoff) {
    const handoff = members.handoff as Members;
    members.handoff = { ...handoff, return_contract: jsonSchemaOf(handoff.return_contract) };
  }
  if (repeatOf(operation) === "keyed") members.request_key ??= key;
  return members;
}

function queryOf(members: Members): string {
  const pairs = Object.entries(members)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => `${encodeURIComponent(name)}=${encodeURIComponent(String(value))}`);
  return pairs.length > 0 ? `?${pairs.join("&")}` : "";
}
