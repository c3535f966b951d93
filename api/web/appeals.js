// Both ends of an appeal: the verdict that was disputed, and the gate that hears it again.

/** @import { Appeal, Handoff, Tie } from "./replies.js" */
import { get, path } from "./api.js";
import { h } from "./dom.js";
import { outcomeBadge } from "./outcome.js";
import { facts, handoffLink, name, outline, section } from "./widgets.js";

/** @param {Tie} tie */
function otherEnd(tie) {
  return tie.handoff_id && [handoffLink(tie.handoff_id, tie.task_or_gate), " ", outcomeBadge(tie)];
}

/** @param {string} term @param {Tie} other @param {Appeal | null} appeal */
function grounds(term, other, appeal) {
  return facts([
    [term, otherEnd(other)],
    ["Appealed by", appeal && name(appeal.caller)],
    ["Reason", appeal?.reason && outline(appeal.reason)],
  ]);
}

/** What an appeal disputes, who lodged it and why. @param {Appeal} appeal */
export function appealFacts(appeal) {
  return grounds("Against", appeal, appeal);
}

/** An appeal can be appealed in turn, so a handoff may have both sections. @param {Handoff} handoff */
export async function appealSections({ appeal_of: disputed, appealed_as: heard }) {
  // Who and why are kept with the appeal alone.
  /** @type {Handoff | null} */
  const later = heard?.handoff_id
    ? await get(path`/v1/handoffs/${heard.handoff_id}`, { brief: "true" })
    : null;
  return [
    disputed && section("Appeal", h("div", { class: "card" }, appealFacts(disputed))),
    heard &&
      section(
        "Appealed",
        h("p", { class: "hint" }, "The verdict here stands in the record, whatever the appeal finds."),
        h("div", { class: "card" }, grounds("Heard at", heard, later?.appeal_of ?? null)),
      ),
  ];
}
