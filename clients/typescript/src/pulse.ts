// Tells a server that holds a call, as in a long poll, from one that has frozen or been cut off.
import { exchange, type Response, type Silence, type Terms } from "./exchange.js";
import type { Request } from "./operations.js";
import { onAbort, pause } from "./signals.js";

const INTERVAL_MS = 1000;
const TIMEOUT_MS = 2000;
const PROBE: Request = {
  operation: "healthz",
  method: "GET",
  target: "/healthz",
  body: undefined,
  key: undefined,
  isRepeatable: true,
  waitMs: 0,
};

/** One server's signs of life. All the calls that wait there share one probe. */
export class Pulse {
  readonly #server: URL;
  #probe: Promise<boolean> | undefined;
  #heardAt = -Infinity;

  constructor(server: URL) {
    this.#server = server;
  }

  /** As `exchange`, but ends early if the server stops answering its health check. */
  async exchange(request: Request, terms: Terms): Promise<Response | Silence> {
    const end = new AbortController();
    const unlink = onAbort(terms.signal, () => end.abort());
    const watching = this.#untilSilent(terms, end.signal);
    try {
      return await Promise.race([
        exchange(this.#server, request, { ...terms, signal: end.signal }),
        watching,
      ]);
    } finally {
      unlink();
      end.abort();
    }
  }

  async #untilSilent(terms: Terms, signal: AbortSignal): Promise<Silence> {
    do await pause(INTERVAL_MS, signal);
    while (!signal.aborted && (await this.#isAlive(terms)));
    return { reason: "no sign of life", mayHaveArrived: true, isUntrusted: false };
  }

  async #isAlive(terms: Terms): Promise<boolean> {
    if (performance.now() - this.#heardAt < INTERVAL_MS) return true;
    this.#probe ??= exchange(this.#server, PROBE, {
      ...terms,
      silenceMs: TIMEOUT_MS,
      signal: undefined,
    }).then((outcome) => {
      this.#probe = undefined;
      if ("status" in outcome) this.#heardAt = performance.now();
      return "status" in outcome;
    });
    return this.#probe;
  }
}
