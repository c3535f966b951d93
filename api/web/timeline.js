// What has happened to one handoff, in the order of its journal.

/** @import { Child } from "./dom.js" */
/** @import { Entry, Handoff, Receipt } from "./replies.js" */
import { get, path } from "./api.js";
import { beginningOf, courseOf } from "./attempts.js";
import { h } from "./dom.js";
import { label, words } from "./format.js";
import { badge, message, moment, name } from "./widgets.js";

/** @typedef {{title: Child, lines: Child[], tone?: string}} Step */

/** @type {Record<string, string | undefined>} */
const TITLES = {
  rerouted: "Terms changed",
  tie_break_opened: "Tie-break opened",
  rung_opened: "Next rung opened",
  undecided: "Left without a verdict",
  answer_refused: "An answer was refused",
  answered_late: "Another answer was not counted",
  given_grace: "Attempt given more time after an outage",
  pruned: "Text erased",
};
/** These tell nothing that the attempt's own step does not. */
const OF_ATTEMPTS = new Set(["claimed", "extended", "handed_over", "attempt_ended", "validated"]);

/** @param {Handoff} handoff @returns {Promise<Entry[]>} */
export async function journalOf({ handoff_id, is_sealed, attempts }) {
  const { entries } = await get(path`/v1/handoffs/${handoff_id}/journal`);
  if (!is_sealed) return entries;
  // Sealed entries have no facts, so none names its attempt.
  const ofAttempts = attempts.map(({ attempt_id, claimed_at, ended_at }) => ({
    at: ended_at ?? claimed_at,
    action: "claimed",
    facts: { attempt_id },
  }));
  return [...entries, ...ofAttempts].sort((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

/** @param {string} caller */
function who(caller) {
  if (caller === "runtime") return "bailiff";
  return caller.startsWith("attempt/") ? "whoever had the attempt's link or token" : name(caller);
}

/** @param {Entry} entry */
function byLine({ caller, facts }) {
  const askers = facts.askers ?? [{ caller, session_id: facts.session_id }];
  const parts = askers.map(({ caller, session_id }, index) => [
    [index ? ", and by " : "by ", who(caller)],
    session_id && [" in session ", name(session_id)],
  ]);
  return h("small", {}, parts);
}

/** @param {Entry} entry @returns {Step} */
function plainStep(entry) {
  const { replaced, late_answer: late } = entry.facts;
  const isAnswer = entry.action === "answered_late" || entry.action === "answer_refused";
  const lines = [
    byLine(entry),
    replaced && `Replaced: ${replaced.map(words).join(", ")}.`,
    isAnswer && late?.polarity === "negative" && "An answer that did not count was negative.",
  ];
  return { title: TITLES[entry.action] ?? label(entry.action), lines };
}

/** @param {Entry} entry @param {number} call */
function receiptTitle({ action, facts }, call) {
  const consumer = name(facts.consumer ?? "");
  const theCall = [`Call ${call} to `, consumer];
  /** @type {Record<string, Child>} */
  const titles = {
    consumed: ["Receipt for ", consumer],
    effect_started: [theCall, " began"],
    effect_deferred: [theCall, " failed, and is to be repeated"],
    effect_in_doubt: [theCall, " was not confirmed"],
    settled: [theCall, facts.effect === "done" ? " settled as done" : " settled as not done"],
    acknowledged: ["Confirmed for ", consumer],
  };
  return titles[action] ?? label(action);
}

/**
 * A receipt's latest step also says where it stands.
 * @param {Entry} entry
 * @param {Entry[]} entries All of that receipt's.
 * @param {Receipt} receipt
 * @param {(receipt: Receipt) => Child} actionFor
 * @returns {Step}
 */
function receiptStep(entry, entries, receipt, actionFor) {
  // Each settling ends one call.
  const call =
    1 + entries.filter((each) => each.action === "settled" && each.sequence < entry.sequence).length;
  const title = receiptTitle(entry, call);
  if (entry !== entries.at(-1)) return { title, lines: [byLine(entry)] };
  const lines = [
    [byLine(entry), h("small", {}, " · ", receipt.receipt_id)],
    receipt.detail && message(receipt.detail),
    entry.facts.effect === "in_doubt" && actionFor({ ...receipt, call }),
  ];
  return { tone: receipt.effect, title: [title, " ", badge(receipt.effect)], lines };
}

/** @param {string} key @param {string | null} time @param {Step} step */
function drawn(key, time, { tone, title, lines }) {
  return h(
    "li",
    { "data-key": key, class: tone },
    h("header", {}, h("h3", {}, title), time && moment(time)),
    lines.map((line) => line && h("p", {}, line)),
  );
}

/** @param {Handoff} handoff @param {Entry[]} journal @param {(receipt: Receipt) => Child} actionFor */
export function timeline(handoff, journal, actionFor) {
  /** @param {"attempt_id" | "receipt_id"} key @param {string} id */
  const about = (key, id) => journal.filter(({ facts }) => facts[key] === id);

  /** An attempt is told where it ends. Its beginning is told apart only if something came between. @param {Entry} entry */
  function attemptStep(entry) {
    const attempt = handoff.attempts.find(({ attempt_id }) => attempt_id === entry.facts.attempt_id);
    if (!attempt) return null;
    const own = about("attempt_id", attempt.attempt_id);
    const told = own.find(({ facts }) => facts.status !== "active") ?? own[0];
    if (entry === told) return drawn(attempt.attempt_id, entry.at, courseOf(attempt, handoff.panel !== null));
    if (entry !== own[0]) return null;
    const between = journal.slice(journal.indexOf(entry), journal.indexOf(told));
    const isInterrupted = between.some(({ action }) => !OF_ATTEMPTS.has(action));
    return isInterrupted && drawn(`began ${attempt.attempt_id}`, entry.at, beginningOf(attempt));
  }

  /** @param {Entry} entry */
  function ownStep(entry) {
    const { receipt_id: id } = entry.facts;
    if (!id) return !OF_ATTEMPTS.has(entry.action) && plainStep(entry);
    const receipt = handoff.receipts.find(({ receipt_id }) => receipt_id === id);
    return receipt && receiptStep(entry, about("receipt_id", id), receipt, actionFor);
  }

  const steps = journal.map((entry) => {
    const step = ownStep(entry);
    return [attemptStep(entry), step && drawn(String(entry.sequence), entry.at, step)];
  });
  const owed = handoff.owed_to
    .filter((consumer) => !handoff.receipts.some((receipt) => receipt.consumer === consumer))
    .map((consumer) =>
      drawn(`owed ${consumer}`, null, { title: ["Still owed to ", name(consumer)], lines: [] }),
    );
  return h("ol", { class: "timeline" }, steps, owed);
}
