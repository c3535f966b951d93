// The board's rows: each item with its standing, what flipped it, and its findings.

/** @import { Board, Finding } from "./replies.js" */
import { h } from "./dom.js";
import { counted } from "./format.js";
import { APPEALS, formerStanding, itemAddress, quoted, standingBadge } from "./standing.js";
import { message, name } from "./widgets.js";

const MOST_FINDINGS = 3;

/** @param {Finding} finding @param {string} href */
function findingRow({ file, line, quote, fault }, href) {
  const where = file !== null && line !== null ? name(`${file}:${line}`) : "no line";
  return h("li", {}, h("a", { href }, where), quoted(quote), fault && h("span", {}, name(fault)));
}

/** @param {Board["items"][number]} item */
function itemRow(item) {
  const { resource_id: id, task_or_gate: gate, findings } = item;
  const former = formerStanding(item);
  const rows = findings
    .slice(0, MOST_FINDINGS)
    .map((finding, index) => findingRow(finding, itemAddress(id, gate, { finding: String(index + 1) })));
  const more = findings.length - rows.length;
  // A pass may quote what it liked, which needs no attention.
  const showsFindings = rows.length > 0 && item.standing !== "pass";
  return h(
    "li",
    { "data-key": id },
    standingBadge(item.standing),
    h(
      "header",
      {},
      h("a", { href: itemAddress(id, gate) }, name(id)),
      former && h("span", { class: item.is_flipped ? "flip" : "hint" }, former),
      item.appeal && h("span", { class: "hint" }, APPEALS[item.appeal]),
      item.judge && h("small", {}, name(item.judge)),
    ),
    item.note && h("p", {}, message(item.note)),
    showsFindings && h("ul", {}, rows),
    showsFindings && more > 0 && h("p", { class: "hint" }, `and ${counted(more, "more finding")}`),
  );
}

/** @param {Board["items"]} items */
export function itemRows(items) {
  return h("ol", { class: "item-rows" }, items.map(itemRow));
}
