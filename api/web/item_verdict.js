// What an item's page says of a verdict: whether it is the present one, who gave it, and why.

/** @import { Entry, ItemRecord } from "./item_record.js" */
/** @import { Json } from "./json.js" */
/** @import { Handoff, Panel, Step } from "./replies.js" */
import { h } from "./dom.js";
import { flagNotices } from "./flags.js";
import { APPEALS, causeOf, formerStanding, itemAddress, standingBadge } from "./standing.js";
import { handoffLink, message, name, outline, person, section, when } from "./widgets.js";

/** @type {Record<string, string>} */
const VERDICTS = { positive: "pass", negative: "reject", neutral: "neutral" };

/** @param {{state?: string, polarity?: string | null}} asked */
function outcomeOf({ state, polarity }) {
  if (polarity) return VERDICTS[polarity];
  return state === "failed" || state === "cancelled" ? "failed" : "waiting";
}

/** @param {Step} step */
export function stepBadge({ state, result }) {
  return standingBadge(outcomeOf({ state, polarity: result?.polarity }));
}

/** @param {Step} step */
export function judgeOf({ result, panel }) {
  if (panel) return panel.rungs ? "a ladder of judges" : "a panel";
  if (!result) return null;
  const by = result.provenance;
  return by.reviewer ? person(by) : name(by.requested_model ?? by.route ?? by.model ?? by.worker_session_id);
}

/** @param {string} tone @param {import("./dom.js").Child[]} content */
function notice(tone, ...content) {
  return h("p", { class: `notice ${tone}` }, content);
}

/** @param {ItemRecord} record */
function outdatedNotice({ id, gate, standing, present, shown, isPresent }) {
  if (!standing)
    return notice(
      "warn",
      "This item is gone: the last run of its gate no longer found it. Its verdicts are kept.",
    );
  if (isPresent) return null;
  if (!present.length && standing.note) return notice("bad", message(standing.note));
  const why = present.includes(shown)
    ? "It was appealed. "
    : shown.version !== present.at(0)?.version && `It is about version ${shown.version}. `;
  return notice(
    "warn",
    h("strong", {}, "This verdict is outdated. "),
    why,
    h("a", { href: itemAddress(id, gate) }, "See the present one"),
    ": ",
    standingBadge(standing.standing),
  );
}

/** @param {Handoff} handoff @param {string | null | undefined} note */
function noVerdictNotice({ handoff_id, state, result, waiting, attempts, panel }, note) {
  if (result) return null;
  const details = handoffLink(handoff_id, "Details for the operator");
  if (outcomeOf({ state }) === "waiting")
    return notice(
      "",
      h("strong", {}, "No verdict yet. "),
      message(waiting?.reason ?? "A judge is reading it."),
      " ",
      details,
    );
  const cause = panel
    ? "Too few judges voted."
    : (attempts.at(-1)?.detail ?? "No judge gave a valid answer.");
  const why = note ?? (state === "cancelled" ? "It was cancelled." : cause);
  return notice("bad", h("strong", {}, "No verdict was given. "), message(why), "\n", details);
}

/** @param {ItemRecord} record @param {Handoff} handoff @param {string} asked The name in the address. */
export function notices(record, handoff, asked) {
  const { id, shown, isPresent } = record;
  const standing = isPresent ? record.standing : undefined;
  const isUndecided = standing?.standing === "flagged" && shown.result?.polarity === "neutral";
  return [
    id !== asked && notice("", name(asked), " has been renamed to ", name(id), "."),
    outdatedNotice(record),
    noVerdictNotice(handoff, standing?.note),
    shown.result && standing?.note && notice("warn", message(standing.note)),
    isUndecided && notice("warn", "It is flagged, as its verdict is neither a pass nor a reject."),
    flagNotices(shown.flags),
  ];
}

/** The standard contract's reason, or else whatever was answered. @param {Json | undefined} output */
function reasonIn(output) {
  if (output === undefined || output === null) return null;
  const reason = output instanceof Map && output.get("reason");
  if (!(output instanceof Map) || typeof reason !== "string") return outline(output);
  const hasMore = [...output.keys()].some((key) => !["reason", "evidence", "verdict"].includes(key));
  return [
    reason && outline(reason),
    hasMore && h("details", {}, h("summary", {}, "The whole answer"), outline(output)),
  ];
}

/** @param {Panel} panel @param {Step["result"]} tally */
function votes({ seats }, tally) {
  const rows = seats.map((seat) => {
    const absence = seat.is_sealed ? "sealed until you have voted" : !seat.handoff_id && "not asked";
    const output = tally?.votes?.find((vote) => vote.handoff_id === seat.handoff_id)?.output;
    const sign = absence ? h("small", {}, absence) : standingBadge(outcomeOf(seat));
    return h(
      "li",
      { "data-key": seat.name },
      h("p", {}, h("strong", {}, name(seat.name)), " ", sign),
      reasonIn(output),
    );
  });
  return h("ol", { class: "votes", "aria-label": "Votes" }, rows);
}

/** @param {Entry} appeal @param {ItemRecord} record */
function appealGrounds({ appeal_of: grounds }, { id, gate, entries }) {
  if (!grounds) return null;
  const first = entries.find((entry) => entry.handoff_id === grounds.handoff_id);
  const link = h("a", { href: itemAddress(id, gate, { verdict: grounds.handoff_id }) }, "the verdict");
  return h(
    "div",
    { class: "grounds" },
    h(
      "p",
      {},
      name(grounds.caller),
      " appealed ",
      link,
      first && [" of ", judgeOf(first), ": ", stepBadge(first)],
    ),
    grounds.reason && outline(grounds.reason),
  );
}

/** @param {ItemRecord} record */
function standingFacts({ standing, item, shown }) {
  if (!standing) return [];
  const { appeal, spot_check: check } = standing;
  const cause = causeOf(standing.changed);
  return [
    appeal && APPEALS[appeal],
    formerStanding(standing) ?? (cause && `Asked again as ${cause}.`),
    check && (check.verdict ? `A spot check says ${check.verdict}.` : "A spot check is waiting."),
    // Whoever has yet to judge it should not be told the answer.
    shown.result && item?.label && `Its label is ${item.label}.`,
  ];
}

/** @param {ItemRecord} record */
export function verdictSection(record) {
  const { shown, standing, isPresent, entries } = record;
  const { result, panel } = shown;
  const facts = isPresent ? standingFacts(record).filter(Boolean) : [];
  const appeal = entries.find((entry) => entry.handoff_id === shown.appealed_as?.handoff_id);
  const judge = isPresent && panel && standing?.judge ? name(standing.judge) : judgeOf(shown);
  return section(
    "Verdict",
    h(
      "p",
      {},
      isPresent && standing ? standingBadge(standing.standing) : stepBadge(shown),
      result && [" by ", judge],
      h("small", {}, " · asked ", when(shown.created_at)),
    ),
    panel ? votes(panel, result) : reasonIn(result?.output),
    facts.length > 0 && h("p", { class: "hint" }, facts.join(" ")),
    appealGrounds(shown, record),
    appeal && !appeal.result && appeal.state !== "cancelled" && appealGrounds(appeal, record),
  );
}
