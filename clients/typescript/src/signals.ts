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

/** Returns the way to stop listening. AbortSignal.any has none, and leaks on a signal that lives long. */
export function onAbort(signal: AbortSignal | undefined, listener: (reason: unknown) => void): () => void {
  const tell = () => listener(signal?.reason);
  if (signal?.aborted) tell();
  else signal?.addEventListener("abort", tell);
  return () => signal?.removeEventListener("abort", tell);
}
