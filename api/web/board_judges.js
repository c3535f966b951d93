// How a gate's judges agree with people's labels, and what each rung of its ladder took.

/** @import { Board, Score } from "./replies.js" */
import { h } from "./dom.js";
import { count, counted } from "./format.js";
import { message, name, section } from "./widgets.js";

const PERCENT = new Intl.NumberFormat("en", { style: "percent", minimumFractionDigits: 1 });

/**
 * @param {import("./dom.js").Child} title
 * @param {number} part
 * @param {number} whole
 * @param {string} detail
 */
function share(title, part, whole, detail) {
  return h(
    "li",
    {},
    h("span", {}, title),
    " ",
    h("strong", {}, PERCENT.format(whole && part / whole)),
    // The figures beside it say the same.
    h("progress", { value: String(part), max: String(whole || 1), "aria-hidden": "true" }),
    " ",
    h("small", {}, detail),
  );
}

/** @param {Score} score @param {string} verdicts */
function scoreText(score, verdicts) {
  return score.count ? `${verdicts} right: ${count(score.right)} of ${count(score.count)}.` : "";
}

/** @param {Board} board */
export function judgesSection({ labels, judges }) {
  const labelled = labels.pass + labels.reject;
  if (!labelled) return null;
  const rows = judges.map(({ judge, passes, rejects }) => {
    const [right, given] = [passes.right + rejects.right, passes.count + rejects.count];
    const parts = [
      `${count(right)} of ${count(given)}.`,
      scoreText(passes, "Passes"),
      scoreText(rejects, "Rejects"),
    ];
    return share(name(judge), right, given, parts.filter(Boolean).join(" "));
  });
  const commoner = labels.pass >= labels.reject ? "pass" : "reject";
  const baseRate = `${count(labels[commoner])} of ${counted(labelled, "label")}. A judge should beat this.`;
  const caution =
    "A judge counts only on the labelled items that it was asked about. `bailiff measure` gives the bounds.";
  return section(
    "Agreement with labels",
    h(
      "ul",
      { class: "shares" },
      rows,
      share(h("em", {}, `Always saying ${commoner}`), labels[commoner], labelled, baseRate),
    ),
    h("p", { class: "hint" }, message(caution)),
  );
}

/** @param {Board} board */
export function ladderSection({ rungs, cells }) {
  if (!rungs.length) return null;
  const rows = rungs.map(({ seats, pass, reject }) =>
    share(
      name(seats.join(" with ")),
      pass + reject,
      cells.length,
      `${count(pass + reject)} of ${counted(cells.length, "item")}: ${count(pass)} passed, ${count(reject)} rejected.`,
    ),
  );
  return section("What each rung took", h("ol", { class: "shares" }, rows));
}
