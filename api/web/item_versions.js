// An item's versions, newest first, each with its verdicts and with what had changed.

/** @import { Entry, ItemRecord } from "./item_record.js" */
import { h } from "./dom.js";
import { label } from "./format.js";
import { isRuling, isSpotCheck } from "./item_record.js";
import { judgeOf, stepBadge } from "./item_verdict.js";
import { causeOf, itemAddress } from "./standing.js";
import { message, name, section, when } from "./widgets.js";

/**
 * The question that was asked before this one. For an item that was changed back, that is the newest.
 * @param {Entry} entry
 * @param {ItemRecord} record
 */
export function predecessorOf(entry, { entries, present }) {
  const others = entries.filter((each) => isRuling(each) && each.fingerprint !== entry.fingerprint);
  if (present.includes(entry)) return others.at(-1);
  return others.findLast((each) => entries.indexOf(each) < entries.indexOf(entry));
}

/** @param {Entry} entry @param {ItemRecord} record */
function entryRow(entry, record) {
  const { id, gate, present, shown } = record;
  const stands = entry === present.at(-1);
  const verdict = stands ? null : entry.handoff_id;
  const occasion = entry.appeal_of
    ? "On appeal"
    : isSpotCheck(entry)
      ? "Spot check"
      : label(causeOf(entry.changed));
  const since = isRuling(entry) && predecessorOf(entry, record)?.handoff_id;
  const remarks = [
    occasion && `${occasion}. `,
    entry.resource_id !== id && ["Named ", name(entry.resource_id), ". "],
    entry.pruned_at && "Erased. ",
    since && h("a", { href: itemAddress(id, gate, { verdict: entry.handoff_id, since }) }, "Compare"),
  ].filter(Boolean);
  return h(
    "li",
    { "data-key": entry.handoff_id, "aria-current": entry === shown && "true" },
    h("a", { href: itemAddress(id, gate, { verdict }) }, `Version ${entry.version}`),
    " ",
    stepBadge(entry),
    " ",
    stands && h("strong", {}, "stands now"),
    h("small", {}, entry.result && [judgeOf(entry), " · "], when(entry.created_at)),
    remarks.length > 0 && h("small", {}, remarks),
  );
}

/** @param {ItemRecord} record */
export function versionsSection(record) {
  const listed = record.entries.filter((entry) => isRuling(entry) || entry.result).reverse();
  const cut = "Only the latest are listed, and numbered from 1. `bailiff export` has them all.";
  return section(
    "Versions",
    h(
      "ol",
      { class: "versions" },
      listed.map((entry) => entryRow(entry, record)),
    ),
    record.isCut && h("p", { class: "hint" }, message(cut)),
  );
}
