import { setTimeout } from "node:timers/promises";

/** Resolves after `ms`, or as soon as the signal is aborted. */
export async function pause(ms: number, signal: AbortSignal | undefined): Promise<void> {
  const end = performance.now() + ms;
  // A timer can fire a little early, and cannot be set for longer than 24 days.
  while (!signal?.aborted && performance.now() < end) {
    await setTimeout(Math.min(end - performance.now(), 2 ** 30), undefined, { signal }).catch(
      () => undefined,
    );
  }
}
