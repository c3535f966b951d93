// One attempt, as the timeline tells it.

/** @import { Child } from "./dom.js" */
/** @import { Attempt } from "./replies.js" */
/** @import { Step } from "./timeline.js" */
import { h } from "./dom.js";
import { CODES } from "./flags.js";
import { costText, duration, words } from "./format.js";
import { badge, handoffLink, message, name, person, when } from "./widgets.js";

/** @type {Record<string, string>} */
const ATTESTATIONS = {
  runtime: "started by bailiff",
  token: "known by its token",
  declared: "identity declared, not proven",
};

/** The server writes one line. A worker's reason and a program's diagnostics are their own. @param {Attempt} attempt */
function detailOf({ code, detail }) {
  if (!detail || code === "worker_failed") return detail;
  const [sentence, ...diagnostics] = detail.split("\n");
  return [message(sentence), diagnostics.map((line) => `\n${line}`)];
}

/** @param {Attempt} attempt @returns {Child[]} */
function whoTookIt({ provenance: by }) {
  return [
    by.route ? ["route ", name(by.route)] : [by.transport, " ", name(by.worker_session_id)],
    by.node && ["node ", name(by.node)],
  ];
}

/** @param {Child[]} parts */
function particulars(...parts) {
  return h(
    "small",
    {},
    parts.filter(Boolean).map((each, index) => [index > 0 && " · ", each]),
  );
}

/**
 * Nobody was called for it, so it has no duration and no cost.
 * @param {Attempt} attempt
 * @param {string} origin
 * @param {boolean} isPanel
 * @returns {Step}
 */
function carried(attempt, origin, isPanel) {
  const { provenance: by, status, late_answer: late } = attempt;
  const link = origin.startsWith("ledger:") ? h("code", {}, origin) : handoffLink(origin, "another handoff");
  if (status !== "valid") {
    const lines = [h("small", {}, "from ", link), detailOf(attempt)];
    return { tone: status, title: "Verdict not carried", lines };
  }
  const judge = by.reviewer ? person(by) : name(by.model ?? by.route ?? by.worker_session_id);
  const lines = [
    ["The same question was answered in ", link, ", so nobody was asked again."],
    !isPanel && h("small", {}, "given by ", judge),
    late && `Another answer there was ${late.polarity}.`,
  ];
  return { tone: status, title: "Verdict carried", lines };
}

/** @param {Attempt} attempt @returns {Step} */
export function beginningOf(attempt) {
  return { title: `Attempt ${attempt.number} began`, lines: [particulars(...whoTookIt(attempt))] };
}

/** How it ended, or that it runs. @param {Attempt} attempt @param {boolean} isPanel @returns {Step} */
export function courseOf(attempt, isPanel) {
  const { provenance: by, cost, status, code, answer, ended_at: ended } = attempt;
  if (by.carried_from) return carried(attempt, by.carried_from, isPanel);
  if (by.transport === "panel") return { tone: status, title: "Votes counted", lines: [detailOf(attempt)] };
  // `person` says so of a name that was only typed.
  const isAttested = by.reviewer ? by.attested_by !== "declared" : by.transport !== "human";
  const title = [
    `Attempt ${attempt.number} `,
    badge(status),
    code && code !== status && h("small", {}, ` ${words(code)}`),
  ];
  const lines = [
    particulars(
      ...whoTookIt(attempt),
      by.reviewer && ["by ", person(by)],
      by.model && name(by.model),
      isAttested && ATTESTATIONS[by.attested_by],
      ended ? `took ${duration(attempt.claimed_at, ended)}` : ["expires ", when(attempt.expires_at)],
      cost && Boolean(cost.usd || cost.tokens) && `${cost.is_worst_case ? "at most " : ""}${costText(cost)}`,
    ),
    detailOf(attempt),
    code && CODES[code],
    status !== "valid" && answer?.polarity === "negative" && "An answer that was refused was negative.",
  ];
  return { tone: status, title, lines };
}
