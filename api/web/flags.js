// What the flags on a result, and the less plain codes on an attempt, mean.

import { h } from "./dom.js";
import { exactTime, label } from "./format.js";
import { message } from "./widgets.js";

/** @type {Record<string, string>} */
const FLAGS = {
  discarded_negative: "Another answer to this question was negative, but was invalid, cut off or late.",
  independence_declared: "The reviewer's independence rests on a name that was given, and is not proven.",
  unverified_quote: "An answer quotes words that were not found in the text.",
};

/** @type {Record<string, string | undefined>} */
export const CODES = {
  second_vote: "Nobody may fill two seats of a panel, so this answer is not counted.",
  same_judge: "Whoever has ruled on a question cannot hear its appeal, so this answer is not counted.",
};

/** @param {string} tone @param {string} title @param {string} text */
export function notice(tone, title, text) {
  return h("p", { class: `notice ${tone}` }, h("strong", {}, `${label(title)}. `), message(text));
}

/** @param {string | null} time */
export function prunedNotice(time) {
  if (time === null) return null;
  return notice(
    "",
    "pruned",
    `Its text was erased at ${exactTime(time)}. Hashes, verdict and receipts stay.`,
  );
}

/** @param {string[]} flags */
export function flagNotices(flags) {
  return flags.map((flag) => notice("warn", flag, FLAGS[flag] ?? ""));
}
