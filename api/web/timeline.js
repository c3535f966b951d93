// What has happened to one handoff, in order: its submit, its attempts and its receipts.

/** @import { Child } from "./dom.js" */
/** @import { Attempt, Handoff, Receipt } from "./replies.js" */
import { h } from "./dom.js";
import { CODES } from "./flags.js";
import { costText, duration, exactTime, words } from "./format.js";
import { badge, handoffLink, message, name, when } from "./widgets.js";

/** @type {Record<string, string>} */
const ATTESTATIONS = {
  runtime: "started by bailiff",
  token: "known by its token",
  declared: "identity declared, not proven",
};

/**
 * @param {string} key
 * @param {string} tone
 * @param {string | null} time
 * @param {Child} title
 * @param {Child[]} lines
 */
function entry(key, tone, time, title, ...lines) {
  const stamp = time && h("time", { datetime: time }, exactTime(time));
  return h(
    "li",
    { "data-key": key, class: tone },
    h("header", {}, h("h3", {}, title), stamp),
    lines.map((line) => line && h("p", {}, line)),
  );
}

/**
 * Nobody was called for it, so it has no duration and no cost.
 * @param {Attempt} attempt
 * @param {string} origin
 * @param {boolean} isPanel
 */
function carriedEntry(
  { attempt_id, provenance: by, status, ended_at, detail, late_answer: late },
  origin,
  isPanel,
) {
  const link = handoffLink(origin, "another handoff");
  if (status !== "valid") {
    return entry(
      attempt_id,
      status,
      ended_at,
      "Verdict not carried",
      h("small", {}, "from ", link),
      detail && message(detail),
    );
  }
  const judge = by.reviewer ?? by.model ?? by.route ?? by.worker_session_id;
  return entry(
    attempt_id,
    status,
    ended_at,
    "Verdict carried",
    ["The same question was answered in ", link, ", so nobody was asked again."],
    !isPanel && h("small", {}, "given by ", name(judge)),
    late && `Another answer there was ${late.polarity}.`,
  );
}

/** @param {Attempt} attempt @param {boolean} isPanel */
function attemptEntry(attempt, isPanel) {
  const { provenance: by, cost, status, code, answer, late_answer: late, ended_at: ended } = attempt;
  if (by.carried_from) return carriedEntry(attempt, by.carried_from, isPanel);
  if (by.transport === "panel") {
    return entry(
      attempt.attempt_id,
      status,
      ended,
      "Votes counted",
      attempt.detail && message(attempt.detail),
    );
  }
  const isUnsignedHuman = by.transport === "human" && !by.reviewer;
  const particulars = [
    by.route ? ["route ", name(by.route)] : [by.transport, " ", name(by.worker_session_id)],
    by.node && ["node ", name(by.node)],
    by.reviewer && ["by ", name(by.reviewer)],
    by.model && name(by.model),
    !isUnsignedHuman && ATTESTATIONS[by.attested_by],
    ended ? `took ${duration(attempt.claimed_at, ended)}` : ["expires ", when(attempt.expires_at)],
    cost && Boolean(cost.usd || cost.tokens) && `${cost.is_worst_case ? "at most " : ""}${costText(cost)}`,
  ].filter(Boolean);
  return entry(
    attempt.attempt_id,
    status,
    attempt.claimed_at,
    [
      `Attempt ${attempt.number} `,
      badge(status),
      code && code !== status && h("small", {}, ` ${words(code)}`),
    ],
    h(
      "small",
      {},
      particulars.map((each, index) => [index > 0 && " · ", each]),
    ),
    attempt.detail && message(attempt.detail),
    code && CODES[code],
    status !== "valid" && answer?.polarity === "negative" && "An answer that was refused was negative.",
    late && `An answer came too late, and was ${late.polarity}.`,
  );
}

/** @param {Handoff} handoff @param {(receipt: Receipt) => Child} actionFor */
export function timeline(handoff, actionFor) {
  const askers = handoff.askers.map(({ caller, session_id }, index) => [
    index ? ", and by " : "by ",
    [name(caller), " in session ", name(session_id)],
  ]);
  const receipts = handoff.receipts.map((receipt) =>
    entry(
      receipt.receipt_id,
      receipt.effect,
      receipt.recorded_at,
      ["Receipt for ", name(receipt.consumer), " ", badge(receipt.effect)],
      h("small", {}, receipt.receipt_id),
      receipt.detail && message(receipt.detail),
      actionFor(receipt),
    ),
  );
  const owed = handoff.owed_to
    .filter((consumer) => !handoff.receipts.some((receipt) => receipt.consumer === consumer))
    .map((consumer) => entry(`owed ${consumer}`, "", null, ["Still owed to ", name(consumer)]));
  return h(
    "ol",
    { class: "timeline" },
    entry("submitted", "", handoff.created_at, "Submitted", h("small", {}, askers)),
    handoff.attempts.map((attempt) => attemptEntry(attempt, handoff.panel !== null)),
    receipts,
    owed,
  );
}
