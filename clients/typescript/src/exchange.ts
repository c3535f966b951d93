// One request to one server. It is not fetch, which would resolve the ids . and .. as steps in the path.
import http from "node:http";
import https from "node:https";
import type { TLSSocket } from "node:tls";
import type { Request } from "./operations.js";

const CONNECT_TIMEOUT_MS = 5000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export interface Terms {
  token: string;
  ca: string | undefined;
  silenceMs: number;
  signal: AbortSignal | undefined;
}

export interface Response {
  status: number;
  retryAfter: string | undefined;
  text: string;
}

/** Only words are kept of Node's error, whose members can hold the bytes that were exchanged. */
export interface Silence {
  reason: string;
  mayHaveArrived: boolean;
  isUntrusted: boolean;
}

/** Follows no redirect. An abort ends it as a silence. */
export function exchange(server: URL, request: Request, terms: Terms): Promise<Response | Silence> {
  const isSecure = server.protocol === "https:";
  return new Promise((resolve) => {
    const outgoing = (isSecure ? https : http).request(server, {
      method: request.method,
      path: server.pathname.replace(/\/$/, "") + request.target,
      headers: {
        authorization: `Bearer ${terms.token}`,
        ...(request.body !== undefined && { "content-type": "application/json" }),
      },
      ca: terms.ca,
      signal: terms.signal,
      // A kept connection may be dead already, which would look like a lost reply.
      agent: request.isRepeatable ? undefined : false,
    });

    let timer: NodeJS.Timeout | undefined;
    const allow = (ms: number) => {
      clearTimeout(timer);
      timer = setTimeout(() => outgoing.destroy(new Error("timed out")), Math.min(ms, LONGEST_TIMER_MS));
    };
    const finish = (outcome: Response | Silence) => {
      clearTimeout(timer);
      resolve(outcome);
    };
    let mayHaveArrived = false;
    const onConnect = () => {
      mayHaveArrived = true;
      allow(terms.silenceMs + request.waitMs);
    };
    const onError = (error: NodeJS.ErrnoException) => {
      const isUntrusted = Boolean((outgoing.socket as TLSSocket | null)?.authorizationError);
      finish({ reason: error.code ?? error.message, mayHaveArrived, isUntrusted });
    };

    allow(Math.min(terms.silenceMs, CONNECT_TIMEOUT_MS));
    outgoing.on("socket", (socket) => {
      if (socket.connecting) socket.once(isSecure ? "secureConnect" : "connect", onConnect);
      else onConnect();
    });
    outgoing.on("error", onError);
    outgoing.on("response", (incoming) => {
      const chunks: Buffer[] = [];
      incoming.on("error", onError);
      incoming.on("data", (chunk: Buffer) => {
        chunks.push(chunk);
        allow(terms.silenceMs);
      });
      incoming.on("end", () => {
        const text = Buffer.concat(chunks).toString();
        finish({ status: incoming.statusCode ?? 0, retryAfter: incoming.headers["retry-after"], text });
      });
    });
    outgoing.end(request.body);
  });
}
