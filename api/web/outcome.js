// What came of a handoff, in a few words.

/** @import { Present } from "./outdated.js" */
/** @import { Asked, Tie } from "./replies.js" */
import { h } from "./dom.js";
import { isOutdated } from "./outdated.js";
import { badge, handoffLink, verdictBadge } from "./widgets.js";

export const SEALED = "What was answered here is hidden until you have voted, or the panel has decided.";

/** A seat is sealed also after an answer that was refused, and then it has no vote yet. @param {Tie} seat */
export function hasSealedVote({ is_sealed, state }) {
  return Boolean(is_sealed) && (state === "validated" || state === "consumed");
}

/** Its verdict, or else its state. @param {Tie} tie */
export function outcomeBadge(tie) {
  const { state, verdict = null, polarity } = tie;
  if (hasSealedVote(tie)) return badge("sealed");
  return polarity ? verdictBadge({ verdict, polarity }) : state && badge(state);
}

/** The item knows of the last appeal, and the handoff only of the first. @param {Asked} handoff @param {Present} [item] */
function appealWord({ handoff_id, result, appealed_as: heard }, item) {
  if (!heard) return null;
  if (item?.handoff_id === handoff_id && item.appeal && item.appeal !== "waiting") return item.appeal;
  if (heard.polarity) return heard.polarity === result?.polarity ? "upheld" : "overturned";
  return heard.state === "failed" || heard.state === "cancelled" ? heard.state : "waiting";
}

/** A verdict that no longer holds loses its colour. @param {Asked} handoff @param {Present} [item] */
export function verdictOf(handoff, item) {
  const { result } = handoff;
  if (!result) return hasSealedVote(handoff) && badge("sealed");
  const isVoid = isOutdated(handoff, item) || appealWord(handoff, item) === "overturned";
  return verdictBadge(isVoid ? { ...result, polarity: "void" } : result);
}

/** @param {Asked} handoff @param {Present} [item] */
export function appealMark(handoff, item) {
  const [word, id] = [appealWord(handoff, item), handoff.appealed_as?.handoff_id];
  const text = word === "upheld" || word === "overturned" ? `${word} on appeal` : `appeal ${word}`;
  return word && h("small", {}, id ? handoffLink(id, text) : text);
}
