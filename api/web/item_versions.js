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

/** @param {Entry[]} copies One verdict, as it was carried from name to name. @param {ItemRecord} record */
function entryRow(copies, record) {
  const { id, gate, present, shown } = record;
  const [first] = copies;
  const entry =
    copies.find((each) => present.includes(each)) ?? copies.findLast((each) => each.result) ?? first;
  const stands = entry === present.at(-1);
  const verdict = stands ? null : entry.handoff_id;
  const occasion = entry.appeal_of
    ? "On appeal"
    : isSpotCheck(entry)
      ? "Spot check"
      : label(causeOf(first.changed));
  const since = isRuling(entry) && predecessorOf(entry, record)?.handoff_id;
  const remarks = [
    occasion && `${occasion}. `,
    first.resource_id !== id && ["Asked as ", name(first.resource_id), ". "],
    entry.pruned_at && "Erased. ",
    since && h("a", { href: itemAddress(id, gate, { verdict: entry.handoff_id, since }) }, "Compare"),
  ].filter(Boolean);
  return h(
    "li",
    { "data-key": entry.handoff_id, "aria-current": copies.includes(shown) && "true" },
    h("a", { href: itemAddress(id, gate, { verdict }) }, `Version ${entry.version}`),
    " ",
    stepBadge(entry),
    " ",
    stands && h("strong", {}, "stands now"),
    h("small", {}, entry.result && [judgeOf(entry), " · "], when(first.created_at)),
    remarks.length > 0 && h("small", {}, remarks),
  );
}

/** @param {ItemRecord} record */
export function versionsSection(record) {
  const listed = record.entries.filter((entry) => isRuling(entry) || entry.result);
  /** @type {Map<string, Entry[]>} */
  const verdicts = new Map();
  for (const entry of listed) {
    const key = `${entry.fingerprint} ${entry.task_or_gate}`;
    verdicts.set(key, [...(verdicts.get(key) ?? []), entry]);
  }
  const cut = "Only the latest are listed, and numbered from 1. `bailiff export` has them all.";
  return section(
    "Versions",
    h(
      "ol",
      { class: "versions" },
      [...verdicts.values()].reverse().map((copies) => entryRow(copies, record)),
    ),
    record.isCut && h("p", { class: "hint" }, message(cut)),
  );
}
