// The worker's loop: claim, keep the lease alive while the handler runs, and end the attempt.
import { randomUUID } from "node:crypto";
import { setMaxListeners } from "node:events";
import { AttemptFailed, Problem } from "./errors.js";
import { sketchJson } from "./json.js";
import type { CallOptions, Method } from "./method.js";
import { onAbort, pause } from "./signals.js";
import type { Answer, Claim, Lease, Packet } from "./wire.js";

/** All that a worker needs of a client. */
type WorkerCalls = { [Op in "claim" | "heartbeat" | "complete" | "fail" | "release"]: Method<Op> };

const POLL_MS = 20_000;
const RETRY_MS = 600_000;
const FAREWELL_MS = 5000;
const LONGEST_REASON = 2000;
// It fits in a request, even if every character is escaped.
const LONGEST_PARTIAL_TEXT = 2 ** 21;
const LONGEST_DELAY_MS = 30 * 86_400_000;

export type WorkTerms = Pick<Claim, "worker_class" | "capabilities" | "lease_ms"> & {
  /** A new one by default. */
  worker_session_id?: string;
};

/**
 * Answers one packet. `signal` is aborted when the lease is lost or the worker is stopped. An error fails the
 * attempt. The server is told only its name, unless it is an `AttemptFailed`.
 */
export type Handler = (packet: Packet, signal: AbortSignal) => Answer | Promise<Answer>;

export interface WorkOptions {
  /** Stops the worker. */
  signal?: AbortSignal;
  /** Attempts at once. 1 by default. */
  concurrency?: number;
  /** Return when nothing is ready to claim. */
  untilIdle?: boolean;
  /** How long to wait for a server that has gone away. 10 minutes by default. */
  retryForMs?: number;
  /** Told why an attempt gave no result. By default, that goes to stderr. */
  onError?: (error: unknown, packet: Packet) => void;
}

export async function work(
  client: WorkerCalls,
  terms: WorkTerms,
  handler: Handler,
  options: WorkOptions,
): Promise<void> {
  const { concurrency = 1, untilIdle = false, retryForMs = RETRY_MS, onError = logError } = options;
  if (!Number.isInteger(concurrency) || concurrency < 1)
    throw new TypeError("concurrency must be 1 or more.");
  const claim = {
    ...terms,
    worker_session_id: terms.worker_session_id ?? randomUUID(),
    wait_ms: untilIdle ? 0 : POLL_MS,
    max: 1,
  };
  const stop = new AbortController();
  const { signal } = stop;
  setMaxListeners(0, signal);
  const unlink = onAbort(options.signal, (reason) => stop.abort(reason));
  const errors: unknown[] = [];

  const loop = async () => {
    // Until a server has answered, silence more likely means a wrong URL than an outage.
    let patience = options.retryForMs;
    try {
      while (!signal.aborted) {
        const lease = await claimOne(client, claim, { signal, retryForMs: patience });
        patience = retryForMs;
        if (lease) await attempt(client, lease, handler, { signal, retryForMs, onError });
        else if (untilIdle) return;
      }
    } catch (error) {
      if (signal.aborted && error === signal.reason) return;
      errors.push(error);
      stop.abort(error);
    }
  };
  await Promise.all(Array.from({ length: concurrency }, loop));
  unlink();
  if (errors.length > 0) throw errors[0];
}

async function claimOne(client: WorkerCalls, claim: Claim, options: CallOptions): Promise<Lease | undefined> {
  const keyed = { ...claim, request_key: randomUUID() };
  try {
    return (await client.claim(keyed, options)).attempts[0];
  } catch (error) {
    // If this fails, the lease runs out by itself.
    if (options.signal?.aborted) await undoClaim(client, keyed).catch(() => undefined);
    throw error;
  }
}

/** A lease may have been on its way, and would cost an attempt. The same key finds it. */
async function undoClaim(client: WorkerCalls, keyed: Claim & { request_key: string }): Promise<void> {
  const options = { signal: AbortSignal.timeout(FAREWELL_MS), retryForMs: 0 };
  const { attempts } = await client.claim({ ...keyed, wait_ms: 0 }, options);
  for (const { attempt_id, lease_token } of attempts)
    await client.release({ attempt_id, lease_token }, options);
}

async function attempt(
  client: WorkerCalls,
  lease: Lease,
  handler: Handler,
  { signal: stopped, retryForMs, onError }: Required<Pick<WorkOptions, "signal" | "retryForMs" | "onError">>,
): Promise<void> {
  const { lease_token, lease_ms, ...packet } = lease;
  const held = { attempt_id: lease.attempt_id, lease_token };
  const interrupt = new AbortController();
  const ended = new AbortController();
  const unlink = onAbort(stopped, (reason) => interrupt.abort(reason));
  let loss: unknown;
  // It goes on during the last call, which may take longer than the lease.
  const renewing = renew(client, held, lease_ms, { signal: ended.signal, retryForMs }).catch(
    (error: unknown) => {
      if (!ended.signal.aborted) interrupt.abort((loss = error));
    },
  );
  const lastCall = (call: (options: CallOptions) => Promise<unknown>) =>
    withFarewell(stopped, (signal) => call({ signal, retryForMs }));

  try {
    let answer: Answer;
    try {
      interrupt.signal.throwIfAborted();
      answer = await handler(packet, interrupt.signal);
    } catch (error) {
      const failure = failureOf(error);
      const { partial_text } = failure;
      const release = () => lastCall((o) => client.release({ ...held, partial_text }, o));
      if (loss) {
        // The server refuses it, but notes a reject in the text.
        if (partial_text) await release().catch(() => undefined);
        throw loss;
      }
      if (stopped.aborted) return await release();
      await lastCall((o) => client.fail({ ...held, ...failure }, o));
      throw error;
    }
    try {
      // Even after a loss: the server notes a late reject, and flags a pass that replaces it.
      await lastCall((o) => client.complete({ ...answer, ...held, fingerprint: lease.fingerprint }, o));
    } catch (error) {
      if (leavesAttemptOpen(error, stopped)) {
        const failure = failureOf(unsent(answer, error));
        await lastCall((o) => client.fail({ ...held, ...failure }, o));
      }
      throw error;
    }
  } catch (error) {
    onError(error, packet);
  } finally {
    unlink();
    ended.abort();
    await renewing;
  }
}

/** Only the server can say that a lease is lost, since one outlives an outage. */
async function renew(
  client: WorkerCalls,
  held: { attempt_id: string; lease_token: string },
  leaseMs: number,
  options: CallOptions & { signal: AbortSignal },
): Promise<never> {
  // A silent server must leave time to reach the next, and a cancel should be heard of soon.
  const intervalMs = Math.min(leaseMs / 4, 10_000);
  for (;;) {
    await pause(intervalMs, options.signal);
    await client.heartbeat(held, { ...options, silenceMs: Math.max(intervalMs, 250) });
  }
}

/** Gives a call a few more seconds once the worker is stopped. */
async function withFarewell(
  stopped: AbortSignal,
  call: (signal: AbortSignal) => Promise<unknown>,
): Promise<void> {
  const limit = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const unlink = onAbort(stopped, (reason) => (timer = setTimeout(() => limit.abort(reason), FAREWELL_MS)));
  try {
    await call(limit.signal);
  } finally {
    unlink();
    clearTimeout(timer);
  }
}

/** The answer was refused for its form, here or by the server, before anything judged it. */
function leavesAttemptOpen(error: unknown, stopped: AbortSignal): boolean {
  if (error instanceof Problem)
    return ["invalid_request", "malformed_json", "too_large"].includes(error.code);
  return !(stopped.aborted && error === stopped.reason);
}

/** A reject in an answer that nothing has judged must still flag a later pass. */
function unsent(answer: Answer | undefined, error: unknown): AttemptFailed {
  const reason =
    error instanceof Problem
      ? `The answer was refused as ${error.code}.`
      : `The answer is not JSON (${nameOf(error)}).`;
  const partial_text = typeof answer?.text === "string" ? answer.text : sketchJson(answer?.output ?? answer);
  return new AttemptFailed(reason, { partial_text });
}

/** An error's message may quote a reply or a credential, and a reason is stored. */
function nameOf(error: unknown): string {
  return error instanceof Error ? error.name : "a value";
}

function failureOf(error: unknown): { reason: string; retry_after_ms?: number; partial_text?: string } {
  if (!(error instanceof AttemptFailed)) return { reason: `The handler threw ${nameOf(error)}.` };
  const { message, retry_after_ms: delay = 0, partial_text } = error;
  return {
    reason: message.slice(0, LONGEST_REASON).toWellFormed(),
    retry_after_ms: delay > 0 ? Math.ceil(Math.min(delay, LONGEST_DELAY_MS)) : undefined,
    partial_text: partial_text?.slice(0, LONGEST_PARTIAL_TEXT).toWellFormed(),
  };
}

function logError(error: unknown, packet: Packet): void {
  console.error("bailiff: attempt %s gave no result:", packet.attempt_id, error);
}
