// The shapes of requests and replies. A reply may have more members than are named here.
import type { $ZodType } from "zod/v4/core";

export type Json = null | boolean | number | bigint | string | Json[] | JsonObject;
export type JsonObject = { [key: string]: Json };

export type State = "queued" | "leased" | "validated" | "consumed" | "failed" | "cancelled";
export type Polarity = "positive" | "negative" | "neutral";
export type Effect = "pending" | "done" | "in_doubt";
export type Standing = "pass" | "reject" | "flagged" | "neutral" | "waiting" | "failed" | "unasked";

// Requests.

export interface Policy {
  capabilities?: readonly string[];
  priority?: number;
  delay_ms?: number;
  max_attempts?: number;
  backoff_ms?: number;
  lease_ms?: number;
  attempt_timeout_ms?: number;
  max_question_bytes?: number;
  verdict_pointer?: string;
  positive?: readonly unknown[];
  quote_pointers?: readonly string[];
}

export interface Job {
  input: unknown;
  rubric: unknown;
  job_id?: string;
  contract_id?: string;
  subject_id?: string;
  independent_gate?: boolean;
  fingerprint?: string;
}

export interface Checkpoint {
  session_id: string;
  expected_version: number;
  state: unknown;
}

/** Records a question as the one that now stands for its resource at its gate. */
export interface ItemTerms {
  /** The set of texts that it was found in. With this, the question has no `subject_id` unless it is given. */
  source?: string;
  /** Where each member of the input came from, for findings. */
  places?: Record<string, { file: string; item?: string; lines?: readonly number[]; row?: number }>;
  /** The name under which its text was last asked about. */
  formerly?: string;
  /** Its name has been another item's, which has moved. */
  is_new?: boolean;
  ask_erased?: boolean;
  /** Ask the class at a gate of its own, and leave the item's record as it is. */
  aside?: "measure" | "spot_check";
  /** What a person says of it. No judge is shown it. */
  label?: "pass" | "reject";
  /** How many of the input's first members all items share, for a provider to cache. */
  shared_parts?: number;
  /** For an admin: a ledger's entries on this question. */
  ledger?: readonly { name: string; entry: object; may_pass: boolean }[];
}

/** One step of a ladder. It decides when all its seats agree on a verdict that it may give. */
export interface Rung {
  seats: readonly string[];
  decides?: readonly ("pass" | "reject")[];
}

/** A handoff as it is submitted. */
export interface Submission {
  source_session_id: string;
  resource_id: string;
  task_or_gate: string;
  /** Required without a `panel`. */
  target_worker_class?: string;
  handoff_id?: string;
  instructions?: string;
  artifact_refs?: readonly (string | object)[];
  input_fingerprints?: readonly string[];
  context_policy?: object;
  permissions?: Record<string, boolean>;
  /** A Zod schema or a JSON Schema. */
  return_contract?: $ZodType | object | boolean;
  relay_or_native_refs?: object;
  job?: Job;
  panel?:
    | { seats: readonly string[]; tie_break?: string; votes_needed?: number; different_models?: boolean }
    | { rungs: readonly Rung[]; different_models?: boolean };
  private?: unknown;
  forbidden_text?: readonly string[];
  policy?: Policy;
  trace?: object;
  /** It needs a `job`, and cannot go with a checkpoint. */
  item?: ItemTerms;
}

/** An output, or a model's raw reply for the server to unwrap. */
export type Reply = { output: unknown; text?: undefined } | { text: string; output?: undefined };

/** What a worker says about a packet. */
export type Answer = Reply & {
  provenance?: { provider?: string; model?: string };
  usage?: object;
  permissions_used?: readonly string[];
  job_id?: string;
  subject_id?: string;
};

export interface Claim {
  worker_class: string;
  worker_session_id: string;
  capabilities?: readonly string[];
  lease_ms?: number;
  wait_ms?: number;
  max?: number;
}

// Replies.

export interface Submitted {
  handoff_id: string;
  job_id: string;
  fingerprint: string;
  state: State;
  ignored: string[];
  replaced?: string[];
  /** Why an `item` is asked anew, such as `new`, `text` or `context:NAME`. */
  changed?: string[];
}

export interface Question {
  v: number;
  instructions?: string;
  artifact_refs?: (string | JsonObject)[];
  input_fingerprints?: string[];
  context_policy?: JsonObject;
  permissions?: string[];
  return_contract?: JsonObject | boolean;
  contract_id?: string;
  subject_id?: string;
  input?: Json;
  rubric?: Json;
  independent_gate?: boolean;
}

export interface Provenance {
  source_session_id: string;
  worker_session_id: string;
  handoff_id: string;
  attempt_id: string;
  transport: string;
  route: string | null;
  provider: string | null;
  requested_model: string | null;
  model: string | null;
  attested_by: "runtime" | "token" | "declared";
  response_id?: string;
  reviewer?: string;
  node?: string;
  /** The handoff whose verdict was carried to this one. */
  carried_from?: string;
}

export interface Amount {
  usd: number | null;
  tokens: number | null;
}

export interface Attempt {
  attempt_id: string;
  number: number;
  status: "active" | "valid" | "invalid" | "failed" | "expired" | "released" | "cancelled";
  failure: "execution_failed" | "semantic_invalid" | null;
  code: string | null;
  detail: string | null;
  answer: { hash: string; bytes: number; polarity: Polarity } | null;
  late_answer: Attempt["answer"];
  provenance: Provenance;
  usage: JsonObject | null;
  cost: (Amount & { is_worst_case: boolean; session_id: string }) | null;
  claimed_at: string;
  expires_at: string;
  ended_at: string | null;
}

export interface Completed {
  result_hash: string;
  verdict: Json;
  polarity: Polarity;
}

export interface Result<Output = Json> extends Completed {
  attempt_id: string;
  /** Null once the handoff has been pruned. */
  output: Output | null;
  provenance: Provenance;
  /** Of a panel. */
  votes?: (Completed & { seat: string; handoff_id: string; output?: Json })[];
}

export interface Receipt {
  receipt_id: string;
  consumer: string;
  result_hash: string;
  effect: Effect;
  detail: string | null;
  recorded_at: string;
  handoff_id?: string;
  event_id?: string;
  /** In a list of effects: which call a settle would be about. */
  call?: number;
  resource_id?: string | null;
  task_or_gate?: string | null;
  changed_at?: string;
  /** The end of what the consumer said as its last call failed. */
  said?: string | null;
}

/** Another handoff, as a panel or an appeal refers to it. */
export interface Tie {
  handoff_id: string | null;
  task_or_gate?: string;
  target_worker_class?: string;
  state?: State;
  verdict?: Json;
  polarity?: Polarity | null;
}

export interface Summary {
  handoff_id: string;
  job_id: string;
  source_session_id: string;
  target_worker_class: string;
  resource_id: string;
  task_or_gate: string;
  fingerprint: string;
  state: State;
  waiting: { status: string; cause: string; reason: string } | null;
  flags: string[];
  result: Omit<Result, "output"> | null;
  pruned_at: string | null;
}

export interface Handoff extends Summary {
  /** Absent from a list and with `brief`, and null once the handoff has been pruned. */
  question?: Question | null;
  result: Result | null;
  semantic: boolean;
  policy: Policy;
  trace: JsonObject;
  relay_or_native_refs: JsonObject;
  private?: Json;
  forbidden_text?: string[];
  askers: { session_id: string; caller: string }[];
  related: { handoff_id: string; task_or_gate: string; state: State }[];
  panel: {
    /** A ladder has `rungs` in its place. */
    votes_needed?: number;
    rungs?: Required<Rung>[];
    different_models: boolean;
    seats: (Tie & { name: string; tie_break: boolean })[];
  } | null;
  seat_of: string | null;
  appeal_of: (Tie & { caller: string; reason?: string }) | null;
  appealed_as: Tie | null;
  /** The handoff on the same question whose verdict this one is to get. */
  follows?: string;
  attempts: Attempt[];
  owed_to: string[];
  receipts: Receipt[];
  created_at: string;
}

export interface Packet {
  handoff_id: string;
  job_id: string;
  attempt_id: string;
  attempt_number: number;
  source_session_id: string;
  resource_id: string;
  task_or_gate: string;
  relay_or_native_refs: JsonObject;
  fingerprint: string;
  question: Question;
}

export interface Lease extends Packet {
  lease_token: string;
  lease_ms: number;
  expires_at: string;
}

export interface Session {
  session_id: string;
  version: number;
  state: Json;
  open: Summary[];
  unconsumed: Summary[];
  unconfirmed: Receipt[];
  more: boolean;
}

export interface StoredEvent {
  event_id: string;
  type: string;
  external: boolean;
  caller: string;
  session_id: string | null;
  resource_id: string | null;
  payload: Json;
  payload_hash: string;
  owed_to: string[];
  receipts?: Receipt[];
  created_at: string;
  pruned_at: string | null;
}

export interface Delivery {
  status: "consumed" | "already_consumed";
  receipt_id: string;
  consumer: string;
  effect: Effect;
}

export interface Consumed extends Delivery {
  result: Result;
  handoff_id: string;
  job_id: string;
  source_session_id: string;
  resource_id: string;
  task_or_gate: string;
  fingerprint: string;
  flags: string[];
  trace: JsonObject;
  pruned_at?: string | null;
}

export interface JournalEntry {
  sequence: number;
  at: string;
  caller: string;
  action: string;
  subject: string;
  facts: JsonObject;
  trace: JsonObject;
  hash: string;
  chain_hash: string;
}

/** A quote from an answer, and where it is in the source. */
export interface Finding {
  file: string | null;
  line: number | null;
  quote: string;
  fault: string | null;
}

/** Where an item stands at a gate. */
export interface ItemStanding {
  resource_id: string;
  task_or_gate: string;
  handoff_id: string | null;
  standing: Standing;
  /** Why it is `unasked`. */
  why: string[];
  /** What made its last change of question or judge. `was` is how it stood before that. */
  changed: string[];
  was: Exclude<Standing, "unasked"> | null;
  judge: string | null;
  findings: Finding[];
  appeal: "waiting" | "upheld" | "overturned" | null;
  note: string | null;
  fingerprint: string;
  /** `judged` is how it would stand without the check. */
  spot_check?: { handoff_id: string; verdict: "pass" | "reject" | null; judged: Standing };
}

export interface Preview extends ItemStanding {
  /** A submit would change nothing. */
  is_recorded: boolean;
  ignored: string[];
  consumed_by: string[];
}

export interface Item {
  resource_id: string;
  task_or_gate: string;
  source: string;
  file: string;
  text_hash: string;
  is_gone: boolean;
  /** These two only if the list was for one resource. */
  places?: ItemTerms["places"];
  label?: "pass" | "reject" | null;
}

export interface GateTotals {
  task_or_gate: string;
  totals: Record<Standing, number>;
  flips: number;
}

export interface Board extends GateTotals {
  /** A letter for each item, in the book's order. */
  cells: string;
  names: string[] | null;
  matches: number;
  next_offset: number | null;
  items: (ItemStanding & { place: number; is_flipped: boolean })[];
  labels: { pass: number; reject: number };
  judges: ({ judge: string } & Record<"passes" | "rejects", { count: number; right: number }>)[];
  rungs: { rung: number; seats: string[]; pass: number; reject: number }[];
}

export interface History {
  resource_id: string;
  /** The names that its item has had. */
  names: string[];
  versions: {
    version: number;
    input_hash: string;
    first_asked_at: string;
    handoffs: (Omit<Summary, "waiting"> &
      Pick<
        Handoff,
        "result" | "panel" | "seat_of" | "appeal_of" | "appealed_as" | "follows" | "created_at"
      > & {
        changed: string[];
        stands: boolean;
      })[];
  }[];
  more: boolean;
}

export interface Bundle {
  format: string;
  store_id: string;
  session_id: string | null;
  resource_id: string | null;
  journal_head: { sequence: number; chain_hash: string };
  is_whole: boolean;
  /** The token's limits left a handoff out. */
  is_limited?: boolean;
  next_cursor: string | null;
  bundle_hash: string;
  handoffs: (Omit<Handoff, "waiting" | "related"> & { journal: JournalEntry[] })[];
}

export interface Audit {
  ok: boolean;
  handoffs?: number;
  results?: number;
  receipts?: number;
  journal_entries?: number;
  fault_count: number;
  faults: { handoff_id: string | null; detail: string }[];
}

export interface Pruned {
  handoffs: number;
  events: number;
  cancelled: number;
  open_effects: number;
  kept: number;
  checkpoints: number;
  /** Handoffs of other resources that had the text as context. */
  as_context: number;
  /** Where `forget` found a copy of the text, and left it. */
  left: { session_id?: string; event_id?: string }[];
  next_cursor: string | null;
}

export interface Budget {
  session_id: string;
  cap: Amount;
  spent: Amount;
  reserved: Amount;
  unpriced_calls: number;
}

export interface Route {
  name: string;
  node: string | null;
  kind: string;
  classes: string[];
  capabilities: string[];
  model: string | null;
  concurrency: number;
  running: number;
  health: "open" | "paused" | "needs_mending";
  trouble: string | null;
  paused_until: string | null;
  /** How many calls in a row have brought no valid answer. */
  failures: number;
  last_call: { at: string; status: string; code: string | null; model: string | null } | null;
  eligible?: boolean;
  why?: string;
}

export interface Cluster {
  epoch: number | null;
  servers: { name: string; state: "active" | "standby"; address: string | null }[];
  nodes: {
    name: string;
    state: "working" | "draining" | "away" | "lost" | "left";
    since: string;
    address: string | null;
    routes: string[];
    capacity: number;
    running: number;
  }[];
}

export interface Token {
  name: string;
  scopes: string[];
  worker_classes: string[] | null;
  resource_prefix: string | null;
  session_prefix: string | null;
  created_at: string;
  revoked_at: string | null;
}
