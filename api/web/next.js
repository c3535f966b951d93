// How many reviews are left, and the way to one that nobody else has.

/** @import { Left } from "./replies.js" */
import { asProblem, path, post } from "./api.js";
import { count, counted } from "./format.js";
import { letGo } from "./hold.js";
import { currentToken } from "./session.js";
import { announce } from "./view.js";
import { button } from "./widgets.js";

/** @param {string} attemptId */
export function reviewAddress(attemptId) {
  return path`#/reviews/${attemptId}`;
}

/** @param {Left} inbox */
export function leftText({ left, free }) {
  if (left === 0) return "No review is left.";
  const lead = `${counted(left, "review")} left`;
  if (free === left) return `${lead}.`;
  if (free > 0) return `${lead}, ${count(free)} of them free.`;
  return `${lead}, and ${left === 1 ? "someone else has it" : "others have them all"} open.`;
}

/** @param {AbortSignal} signal Aborted once the user has gone elsewhere. */
export function nextButton(signal) {
  let isAsking = false;

  async function next() {
    if (isAsking) return;
    isAsking = true;
    const token = currentToken();
    try {
      const inbox = await post("/v1/inbox/next");
      if (inbox.attempt_id === null) announce(leftText(inbox));
      else if (signal.aborted) letGo(inbox.attempt_id, token);
      else location.hash = reviewAddress(inbox.attempt_id);
    } catch (error) {
      announce(asProblem(error).message);
    } finally {
      isAsking = false;
    }
  }

  return button("Next review", next, { class: "primary" });
}
