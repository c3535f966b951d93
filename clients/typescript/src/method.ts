// The shape of the method that a client has for each operation.
import type { Operations } from "./operations.js";

export interface CallOptions {
  /** Ends the call, which then throws the signal's reason. */
  signal?: AbortSignal;
  /**
   * How long one server may be silent, beyond the call's `wait_ms`. 30 s by default. `wait` and `work` poll
   * for 20 s at a time, and `check` and `compact` get an hour more.
   */
  silenceMs?: number;
  /** How long to go on trying after the first failure. 60 s by default; with 0, each server is tried once. */
  retryForMs?: number;
}

export type Input<Op extends keyof Operations> = Operations[Op]["input"];
export type Method<Op extends keyof Operations> = (
  ...call: Record<string, never> extends Input<Op>
    ? [input?: Input<Op>, options?: CallOptions]
    : [input: Input<Op>, options?: CallOptions]
) => Promise<Operations[Op]["output"]>;
