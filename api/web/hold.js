// Holds a review while it is open, and so learns who else has it and when it ends.

/** @import { Problem } from "./api.js" */
/** @import { Hold } from "./replies.js" */
import { asProblem, path, post, remove } from "./api.js";
import { part, update } from "./dom.js";
import { currentToken } from "./session.js";

const IN_SIGHT_MS = 1000;
/** Well within the 90 s for which the server holds it. */
const HIDDEN_MS = 20_000;

/** If this fails, the hold runs out by itself. @param {string} attemptId @param {string | null} token */
export function letGo(attemptId, token) {
  return remove(path`/v1/reviews/${attemptId}/hold`, token).catch(asProblem);
}

/**
 * @param {string} attemptId
 * @param {object} page
 * @param {AbortSignal} page.signal Lets go.
 * @param {() => boolean} page.isSending An ending seen meanwhile may be this very answer.
 * @param {(hold: Hold) => void} page.onHold
 * @param {(problem: Problem) => void} page.onEnded
 */
export function hold(attemptId, { signal, isSending, onHold, onEnded }) {
  // By the time to let go, the address or the sign-in may have changed.
  const token = currentToken();
  /** Until the server says otherwise. */
  let isYours = true;
  let timer = 0;
  let turns = 0;

  async function renew(take_over = false) {
    const turn = ++turns;
    clearTimeout(timer);
    // A tab that nobody looks at keeps what it has, and takes nothing from those who are looking.
    const isWanted = !signal.aborted && !isSending() && (isYours || !document.hidden);
    const outcome = isWanted && (await ask(take_over));
    if (signal.aborted || turn !== turns) return;
    timer = setTimeout(renew, document.hidden ? HIDDEN_MS : IN_SIGHT_MS);
    if (!outcome || isSending()) return;

    const isProblem = outcome instanceof Error;
    update(part("trouble"), isProblem && outcome.passes && `${outcome.message} Trying again…`);
    if (!isProblem) onHold(outcome);
    else if (!outcome.passes) onEnded(outcome);
  }

  /** @param {boolean} take_over @returns {Promise<Hold | Problem>} */
  async function ask(take_over) {
    try {
      const held = await post(path`/v1/reviews/${attemptId}/hold`, { take_over }, token);
      isYours = held.is_yours;
      // This call may have been served after the one that let go.
      if (signal.aborted && isYours) letGo(attemptId, token);
      return held;
    } catch (error) {
      return asProblem(error);
    }
  }

  document.addEventListener("visibilitychange", () => document.hidden || renew(), { signal });
  signal.addEventListener("abort", () => letGo(attemptId, token));
  renew();
  return { takeOver: () => renew(true) };
}
