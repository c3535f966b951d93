// Repeats a request, at one server after another, until one of them takes it.
import { Problem } from "./errors.js";
import { exchange, type Response } from "./exchange.js";
import { parseJson } from "./json.js";
import type { Request } from "./operations.js";
import { Pulse } from "./pulse.js";
import { pause } from "./signals.js";
import type { JsonObject } from "./wire.js";

const FIRST_BACKOFF_MS = 50;
const LONGEST_BACKOFF_MS = 2000;
// 502 and 504 come from a load balancer in front.
const TRANSIENT = [408, 429, 502, 503, 504];

interface Limits {
  silenceMs: number;
  retryForMs: number;
  signal: AbortSignal | undefined;
}

/** How one call has fared at one server. */
interface Candidate {
  server: URL;
  failures: number;
  notBefore: number;
  trouble: string;
}

export class Transport {
  readonly #servers: URL[];
  readonly #pulses: Pulse[];
  readonly #token: string;
  readonly #ca: string | undefined;
  /** Where the next call starts. */
  #preferred = 0;

  constructor(servers: readonly string[], token: string, ca: string | undefined) {
    if (servers.length === 0) throw new TypeError("Give the URL of at least one server.");
    if (!/^[!-~]+$/.test(token)) throw new TypeError("Give a token, as `token` or in BAILIFF_TOKEN.");
    this.#servers = servers.map(urlOf);
    // A lone server is waited for, as there is nowhere else to go.
    this.#pulses = servers.length > 1 ? this.#servers.map((server) => new Pulse(server)) : [];
    this.#token = token;
    this.#ca = ca;
  }

  async send(request: Request, { silenceMs, retryForMs, signal }: Limits): Promise<JsonObject> {
    const inTurn = [...this.#servers.slice(this.#preferred), ...this.#servers.slice(0, this.#preferred)];
    const candidates = inTurn.map((server) => ({ server, failures: 0, notBefore: 0, trouble: "" }));
    let deadline: number | undefined;
    let cause: Problem | undefined;
    for (;;) {
      const next = candidates.reduce((a, b) => (b.notBefore < a.notBefore ? b : a));
      // Every server gets one try, however long the others took.
      const isLate = next.failures > 0 && Math.max(next.notBefore, performance.now()) >= (deadline ?? 0);
      if (isLate) throw unavailable(request, candidates, cause);
      await pause(next.notBefore - performance.now(), signal);
      signal?.throwIfAborted();

      const index = this.#servers.indexOf(next.server);
      const terms = { token: this.#token, ca: this.#ca, silenceMs, signal };
      const pulse = request.isRepeatable ? this.#pulses[index] : undefined;
      const outcome = await (pulse ? pulse.exchange(request, terms) : exchange(next.server, request, terms));
      if ("status" in outcome) {
        const reply = read(outcome, next.server);
        if (!isTransient(outcome.status, reply)) {
          if (reply instanceof Problem) throw reply;
          this.#preferred = index;
          return reply;
        }
        cause = reply as Problem;
        rest(next, `${outcome.status} ${cause.code}`, delayIn(outcome.retryAfter));
      } else {
        signal?.throwIfAborted();
        // Waiting mends no certificate.
        rest(next, outcome.reason, outcome.isUntrusted ? Infinity : 0);
      }
      if (this.#preferred === index) this.#preferred = (index + 1) % this.#servers.length;
      const mayHaveRun = "status" in outcome ? outcome.status !== 429 : outcome.mayHaveArrived;
      if (mayHaveRun && !request.isRepeatable) throw unrepeatable(request, next, cause);
      deadline ??= performance.now() + retryForMs;
    }
  }
}

function urlOf(text: string): URL {
  // It is not quoted, in case it is the token or holds a password.
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && url.href === url.origin + url.pathname) return url;
  throw new TypeError("A server's URL must be like http://127.0.0.1:7433, with no password or query.");
}

function read({ status, text }: Response, server: URL): JsonObject | Problem {
  const body = objectIn(text);
  if (body && status >= 200 && status < 300) return body;
  if (status >= 400 && typeof body?.code === "string" && typeof body.detail === "string") {
    return new Problem({ ...body, status, code: body.code, detail: body.detail });
  }
  // The text is left out: a stranger's page may echo the request's headers.
  const detail = `${server.origin} answered ${status}, and not as bailiff does. Check the URL; redirects are not followed.`;
  return new Problem({ code: "unexpected_reply", status, detail });
}

function isTransient(status: number, reply: JsonObject | Problem): boolean {
  // A load balancer has statuses of its own for a server that it cannot reach.
  const isStrangers = reply instanceof Problem && reply.code === "unexpected_reply";
  return TRANSIENT.includes(status) || (isStrangers && status >= 500);
}

function objectIn(text: string): JsonObject | undefined {
  try {
    const value = parseJson(text);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Retry-After is a number of seconds or a date. */
function delayIn(retryAfter = ""): number {
  return /^\d+$/.test(retryAfter) ? Number(retryAfter) * 1000 : Date.parse(retryAfter) - Date.now() || 0;
}

function rest(candidate: Candidate, trouble: string, atLeastMs: number): void {
  const backoff = Math.min(FIRST_BACKOFF_MS * 2 ** candidate.failures++, LONGEST_BACKOFF_MS);
  candidate.notBefore = performance.now() + Math.max(atLeastMs, backoff * (0.5 + Math.random() / 2));
  candidate.trouble = `${candidate.server.origin}: ${trouble}`;
}

function unavailable(request: Request, candidates: Candidate[], cause: Problem | undefined): Problem {
  const troubles = candidates.map(({ trouble }) => trouble).join("; ");
  const { operation, key: request_key } = request;
  if (candidates.every(({ notBefore }) => notBefore === Infinity)) {
    const detail = `No server's certificate can be verified (${troubles}). Give its authority as \`ca\`.`;
    return new Problem({ code: "untrusted_certificate", status: null, detail, request_key });
  }
  const advice = request_key ? " It may have taken effect: repeat it with this error's request_key." : "";
  const detail = `No server took ${operation} (${troubles}).${advice}`;
  return new Problem({ code: "store_unavailable", status: null, detail, request_key }, cause && { cause });
}

function unrepeatable(request: Request, { trouble }: Candidate, cause: Problem | undefined): Problem {
  const detail =
    `${request.operation} may have taken effect (${trouble}), and cannot be repeated. ` +
    "If listTokens shows a new token, its secret is lost: revoke it, and make one of another name.";
  return new Problem({ code: "store_unavailable", status: null, detail }, cause && { cause });
}
