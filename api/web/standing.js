// The words and signs for where an item stands, which the board and an item's page share.

/** @import { Standing } from "./replies.js" */
import { path, query } from "./api.js";
import { h } from "./dom.js";
import { name } from "./widgets.js";

/**
 * Each with its letter in a board's `cells`.
 * @type {Record<string, {letter: string, word: string, total: string}>}
 */
export const STANDINGS = {
  reject: { letter: "r", word: "reject", total: "Rejected" },
  flagged: { letter: "g", word: "flagged", total: "Flagged" },
  failed: { letter: "f", word: "failed", total: "Failed" },
  waiting: { letter: "w", word: "waiting", total: "Waiting" },
  unasked: { letter: "u", word: "not asked", total: "Not asked" },
  neutral: { letter: "n", word: "neutral", total: "Neutral" },
  pass: { letter: "p", word: "pass", total: "Passed" },
};
const BY_LETTER = new Map(Object.entries(STANDINGS).map(([standing, { letter }]) => [letter, standing]));
const AND = new Intl.ListFormat("en-GB");

/** @type {Record<string, string>} */
export const APPEALS = {
  waiting: "An appeal has yet to be heard.",
  upheld: "The verdict was upheld on appeal.",
  overturned: "The first verdict was overturned on appeal.",
};

/** @param {string} letter */
export function readCell(letter) {
  const lower = letter.toLowerCase();
  const [standing, isFlipped] = [BY_LETTER.get(lower) ?? "unasked", letter !== lower];
  return { standing, isFlipped, words: STANDINGS[standing].word + (isFlipped ? ", flipped" : "") };
}

/** @param {string} standing */
export function standingBadge(standing) {
  return h("span", { class: "badge", "data-standing": standing }, STANDINGS[standing].word);
}

/** @param {string} item @param {string} gate @param {Record<string, string | null>} more */
export function itemAddress(item, gate, more = {}) {
  return path`#/items/${item}` + query({ gate, ...more });
}

/** "the text and the rubric changed", or "" for an item that is new. @param {string[]} changed */
export function causeOf(changed) {
  const parts = changed.filter((part) => part !== "new");
  const named = parts.map((part) => `the ${part.replace(/^context:(.*)/s, "context “$1”")}`);
  return parts.length ? `${AND.format(named)} changed` : "";
}

/** What it stood at before, if that was something else. @param {Standing} item */
export function formerStanding({ standing, was, changed }) {
  if (was === null || was === standing) return null;
  const cause = causeOf(changed);
  return `Was ${STANDINGS[was].word}${cause && ` before ${cause}`}.`;
}

/** @param {string} quote @param {import("./dom.js").Attributes} attributes */
export function quoted(quote, attributes = {}) {
  return h("q", attributes, name(quote));
}
