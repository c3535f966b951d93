import { randomUUID } from "node:crypto";
import type { $ZodType, output } from "zod/v4/core";
import { decode, isZod } from "./contract.js";
import { Problem } from "./errors.js";
import type { CallOptions, Input, Method } from "./method.js";
import { keyFrom, requestFor, type Operations } from "./operations.js";
import { Transport } from "./transport.js";
import type { Handoff, Json, Polarity, Result, Submitted } from "./wire.js";
import { work, type Handler, type WorkOptions, type WorkTerms } from "./worker.js";

const POLL_MS = 20_000;

export interface ClientOptions extends Omit<CallOptions, "signal"> {
  /** BAILIFF_TOKEN by default. It goes only to these servers, as no redirect is followed. */
  token?: string;
  /** PEM certificates to trust, in place of Node's. */
  ca?: string;
}

/** What `wait` needs to give a typed output. */
export type Asked<Schema extends $ZodType> = Submitted & { return_contract: Schema };

export type Decided<Output = Json> = Omit<Handoff, "result"> & {
  result: Result<Output>;
  /** The verdict is positive, and not flagged `discarded_negative`. */
  passed: boolean;
};

/** Whether a view or a delivery has a positive verdict, and is not flagged `discarded_negative`. */
export function hasPassed(view: {
  result: { polarity: Polarity } | null;
  flags?: readonly string[];
}): boolean {
  return view.result?.polarity === "positive" && !view.flags?.includes("discarded_negative");
}

type Awaiting = { handoff_id: string };

/** Has a method for each HTTP operation. It can be shared by any number of calls, and needs no closing. */
export class Client {
  readonly #transport: Transport;
  readonly #silenceMs: number;
  readonly #retryForMs: number;

  /**
   * `servers` is a URL, a list of them, or several with commas between. It is BAILIFF_URL by default, or else
   * http://127.0.0.1:7433.
   */
  constructor(servers?: string | readonly string[], options: ClientOptions = {}) {
    servers ??= process.env.BAILIFF_URL || "http://127.0.0.1:7433";
    const urls = Array.isArray(servers) ? servers : String(servers).split(",");
    const token = (options.token ?? process.env.BAILIFF_TOKEN ?? "").trim();
    this.#transport = new Transport(urls, token, options.ca);
    this.#silenceMs = options.silenceMs ?? 30_000;
    this.#retryForMs = options.retryForMs ?? 60_000;
  }

  /** As `submit`, but if the question stands under another id, gives that handoff. Pass the reply to `wait`. */
  ask<Schema extends $ZodType>(
    handoff: Input<"submit"> & { return_contract: Schema; panel?: undefined },
    options?: CallOptions,
  ): Promise<Asked<Schema>>;
  ask(handoff: Input<"submit">, options?: CallOptions): Promise<Submitted>;
  async ask(handoff: Input<"submit">, options?: CallOptions): Promise<Submitted | Asked<$ZodType>> {
    const keyed = { ...handoff, request_key: handoff.request_key ?? randomUUID() };
    const submitted = await this.submit(keyed, options).catch((error: unknown) => {
      if (!(error instanceof Problem && error.code === "already_asked")) throw error;
      return this.#join(keyed, options);
    });
    const { return_contract, panel } = handoff;
    // A panel's output is its tally, which does not follow the contract.
    return isZod(return_contract) && !panel ? { ...submitted, return_contract } : submitted;
  }

  /** Under no id of its own, a repeat records its asker and applies its checkpoint. */
  async #join(handoff: Input<"submit"> & { request_key: string }, options?: CallOptions): Promise<Submitted> {
    const { request_key } = handoff;
    const repeat = { ...handoff, handoff_id: undefined, request_key: keyFrom(request_key, "join") };
    return this.submit(repeat, options).catch((error: unknown) => {
      // It is `ask` that the caller will repeat.
      throw error instanceof Problem && error.request_key ? Object.assign(error, { request_key }) : error;
    });
  }

  /**
   * Waits, however long, for a result of any verdict, and decodes its output with `return_contract`. Throws
   * `handoff_failed`, `handoff_cancelled` or `pruned` if none will come. After a restart, pass
   * `{handoff_id, return_contract}`.
   */
  wait<Schema extends $ZodType>(
    asked: Awaiting & { return_contract: Schema },
    options?: CallOptions,
  ): Promise<Decided<output<Schema>>>;
  wait(asked: Awaiting, options?: CallOptions): Promise<Decided>;
  async wait(
    asked: Awaiting & { return_contract?: unknown },
    options?: CallOptions,
  ): Promise<Decided<unknown>> {
    const { handoff_id, return_contract } = asked;
    for (;;) {
      const view = await this.getHandoff({ handoff_id, wait_ms: POLL_MS }, options);
      const { result, state } = view;
      if (result) {
        const isTyped = isZod(return_contract) && !view.pruned_at && !result.votes;
        const output = isTyped ? decode(return_contract, result.output) : result.output;
        return { ...view, result: { ...result, output }, passed: hasPassed(view) };
      }
      if (view.pruned_at) {
        const detail = `Handoff '${handoff_id}' was erased without a result, and cannot be retried. Ask the question at another gate.`;
        throw new Problem({ code: "pruned", status: null, detail, handoff_id });
      }
      if (state === "failed" || state === "cancelled") {
        const detail = `Handoff '${handoff_id}' is ${state}, which is no verdict. See its attempts, or retry it.`;
        throw new Problem({ code: `handoff_${state}`, status: null, detail, handoff_id });
      }
    }
  }

  /**
   * Claims handoffs and has `handler` answer them, until `options.signal` is aborted. It returns once every
   * handler has. It throws if a claim is refused, or if no server can be reached.
   */
  work(terms: WorkTerms, handler: Handler, options: WorkOptions = {}): Promise<void> {
    return work(this, terms, handler, options);
  }

  readonly submit: Method<"submit"> = this.#method("submit");
  readonly getHandoff: Method<"get_handoff"> = this.#method("get_handoff");
  readonly listHandoffs: Method<"list_handoffs"> = this.#method("list_handoffs");
  readonly getOverview: Method<"get_overview"> = this.#method("get_overview");
  readonly cancel: Method<"cancel"> = this.#method("cancel");
  readonly retry: Method<"retry"> = this.#method("retry");
  readonly appeal: Method<"appeal"> = this.#method("appeal");
  readonly listGates: Method<"list_gates"> = this.#method("list_gates");
  readonly getBoard: Method<"get_board"> = this.#method("get_board");
  readonly getStanding: Method<"get_standing"> = this.#method("get_standing");
  readonly previewStanding: Method<"preview_standing"> = this.#method("preview_standing");
  readonly previewSubmit: Method<"preview_submit"> = this.#method("preview_submit");
  readonly listItems: Method<"list_items"> = this.#method("list_items");
  readonly markGone: Method<"mark_gone"> = this.#method("mark_gone");
  readonly getHistory: Method<"get_history"> = this.#method("get_history");
  readonly getHandoffJournal: Method<"get_handoff_journal"> = this.#method("get_handoff_journal");
  readonly export: Method<"export"> = this.#method("export");
  readonly checkBundle: Method<"check_bundle"> = this.#method("check_bundle");
  readonly claim: Method<"claim"> = this.#method("claim");
  readonly getAttempt: Method<"get_attempt"> = this.#method("get_attempt");
  readonly heartbeat: Method<"heartbeat"> = this.#method("heartbeat");
  readonly complete: Method<"complete"> = this.#method("complete");
  readonly fail: Method<"fail"> = this.#method("fail");
  readonly release: Method<"release"> = this.#method("release");
  readonly relayExport: Method<"relay_export"> = this.#method("relay_export");
  readonly relayImport: Method<"relay_import"> = this.#method("relay_import");
  readonly reviewLink: Method<"review_link"> = this.#method("review_link");
  readonly listReviews: Method<"list_reviews"> = this.#method("list_reviews");
  readonly getInbox: Method<"get_inbox"> = this.#method("get_inbox");
  readonly nextReview: Method<"next_review"> = this.#method("next_review");
  readonly holdReview: Method<"hold_review"> = this.#method("hold_review");
  readonly releaseReview: Method<"release_review"> = this.#method("release_review");
  readonly getReview: Method<"get_review"> = this.#method("get_review");
  readonly answerReview: Method<"answer_review"> = this.#method("answer_review");
  readonly listRoutes: Method<"list_routes"> = this.#method("list_routes");
  readonly putBudget: Method<"put_budget"> = this.#method("put_budget");
  readonly listBudgets: Method<"list_budgets"> = this.#method("list_budgets");
  readonly getBudget: Method<"get_budget"> = this.#method("get_budget");
  readonly estimate: Method<"estimate"> = this.#method("estimate");
  readonly putSession: Method<"put_session"> = this.#method("put_session");
  readonly getSession: Method<"get_session"> = this.#method("get_session");
  readonly postEvent: Method<"post_event"> = this.#method("post_event");
  readonly listEvents: Method<"list_events"> = this.#method("list_events");
  readonly consume: Method<"consume"> = this.#method("consume");
  readonly consumeEvent: Method<"consume_event"> = this.#method("consume_event");
  readonly ack: Method<"ack"> = this.#method("ack");
  readonly settleEffect: Method<"settle_effect"> = this.#method("settle_effect");
  readonly listEffects: Method<"list_effects"> = this.#method("list_effects");
  readonly getCluster: Method<"get_cluster"> = this.#method("get_cluster");
  readonly journal: Method<"journal"> = this.#method("journal");
  readonly check: Method<"check"> = this.#method("check");
  readonly prune: Method<"prune"> = this.#method("prune");
  readonly forget: Method<"forget"> = this.#method("forget");
  readonly compact: Method<"compact"> = this.#method("compact");
  readonly getCaller: Method<"get_caller"> = this.#method("get_caller");
  /** It is not repeated once it may have arrived, as the server does not keep the secret. */
  readonly createToken: Method<"create_token"> = this.#method("create_token");
  readonly listTokens: Method<"list_tokens"> = this.#method("list_tokens");
  readonly revokeToken: Method<"revoke_token"> = this.#method("revoke_token");
  readonly batch: Method<"batch"> = this.#method("batch");

  #method<Op extends keyof Operations>(operation: Op): Method<Op> {
    const method = async (input: object = {}, options: CallOptions = {}) => {
      const { signal, silenceMs = this.#silenceMs, retryForMs = this.#retryForMs } = options;
      return this.#transport.send(requestFor(operation, input), { signal, silenceMs, retryForMs });
    };
    return method as unknown as Method<Op>;
  }
}
