// One item at one gate. The address may name a `verdict` other than the present one, an earlier one `since`
// which to show the changes, or a `finding` to begin at.

/** @import { Entry, ItemRecord } from "./item_record.js" */
/** @import { Json } from "./json.js" */
/** @import { Handoff } from "./replies.js" */
/** @import { View } from "./view.js" */
import { get, path, query } from "./api.js";
import { fill, h, update } from "./dom.js";
import { exactTime } from "./format.js";
import { changesBetween } from "./item_changes.js";
import { loadRecord } from "./item_record.js";
import { markedText, revealFinding, sourceOf } from "./item_text.js";
import { notices, verdictSection } from "./item_verdict.js";
import { predecessorOf, versionsSection } from "./item_versions.js";
import { quotesIn } from "./quotes.js";
import { itemAddress, standingBadge } from "./standing.js";
import { heading, live, setTitle } from "./view.js";
import { empty, name } from "./widgets.js";

/** The server works out the findings of the present verdict alone. @param {Handoff} handoff */
function quotesOf({ result, policy }) {
  const outputs = result?.votes?.map((vote) => vote.output) ?? [result?.output];
  const quotes = outputs.flatMap((output) => quotesIn(output ?? null, policy.quote_pointers ?? []));
  return quotes.flatMap(({ words, holder }) => {
    if (typeof words !== "string") return [];
    const beside =
      holder instanceof Map && !outputs.includes(holder) ? [holder.get("fault"), ...holder.values()] : [];
    const fault = beside.find((each) => typeof each === "string" && each !== words);
    return { quote: words, fault: typeof fault === "string" ? fault : null };
  });
}

/** @param {ItemRecord} record */
function gateLinks({ id, gate, standings }) {
  const links = standings.map(({ task_or_gate: at, standing }) =>
    h(
      "a",
      { href: itemAddress(id, at), "data-key": at, "aria-current": at === gate && "true" },
      name(at),
      " ",
      standingBadge(standing),
    ),
  );
  const hasOthers = standings.some((each) => each.task_or_gate !== gate);
  return hasOthers && h("nav", { class: "gate-chooser", "aria-label": "Gates" }, links);
}

/** @param {ItemRecord} record @param {Entry | undefined} since */
function tabs(record, since) {
  const { id, gate, shown, isPresent } = record;
  const earlier = since ?? predecessorOf(shown, record);
  const verdict = isPresent ? null : shown.handoff_id;
  /** @param {string} text @param {Entry} [other] */
  const tab = (text, other) => {
    const href = itemAddress(id, gate, { verdict, since: other?.handoff_id ?? null });
    return h(
      "a",
      { href, id: other ? "changes-tab" : "text-tab", "aria-current": other === since && "true" },
      text,
    );
  };
  const from = earlier?.version === shown.version ? "the earlier question" : `version ${earlier?.version}`;
  return h(
    "nav",
    { class: "tabs", "aria-label": "Text or changes" },
    tab(`Version ${shown.version}`),
    earlier && tab(`Changes from ${from}`, earlier),
  );
}

/** @param {Entry} entry @returns {Promise<Map<string, Json> | null>} */
async function questionOf({ handoff_id, pruned_at }) {
  const question = pruned_at ? null : (await get(path`/v1/handoffs/${handoff_id}`)).question;
  return question instanceof Map ? question : null;
}

/** @param {Entry} entry */
function erased({ version, pruned_at: time }) {
  return empty(
    `The text of version ${version} was erased${time ? ` on ${exactTime(time)}` : ""}. Its verdict is kept.`,
  );
}

/** @param {View} view */
export async function showItem(view) {
  const { root, options } = view;
  const [title, back, summary] = [heading(view.id), h("p", { class: "back" }), h("div")];
  const [verdict, findings, context, versions, choice, text] = Array.from({ length: 6 }, () => h("div"));
  const side = h("div", { class: "item-side" }, verdict, findings, context, versions);
  const body = h(
    "div",
    { class: "item-body", hidden: true },
    side,
    h("article", { "aria-label": "Text" }, choice, text),
  );
  /** What the text was drawn from. To draw it again would lose the reader's place and selection. */
  let drawn = "";

  /** @param {ItemRecord} record @param {Handoff} handoff @param {Entry | undefined} since */
  async function drawText({ id, gate, item, standing, present, shown, isPresent }, handoff, since) {
    const quotes = isPresent && standing ? standing.findings : quotesOf(handoff);
    const isLocated = shown.version === present.at(0)?.version;
    const wanted = JSON.stringify([
      shown.fingerprint,
      shown.pruned_at,
      since?.pruned_at,
      quotes,
      isLocated,
      item,
    ]);
    if (wanted === drawn) return;
    const [question, earlier] = await Promise.all([questionOf(shown), since && questionOf(since)]);
    drawn = wanted;
    const source = sourceOf(item, isLocated);
    /** @param {string} finding */
    function reveal(finding) {
      if (since) location.hash = itemAddress(id, gate, { verdict: options.get("verdict"), finding });
      else revealFinding(root, finding);
    }
    const marked = question && markedText(question, quotes, source, reveal);
    fill(findings, marked?.findings);
    fill(context, marked?.context);
    const counting =
      !isLocated &&
      !source.isCell("text") &&
      h("p", { class: "hint" }, "Lines are counted from the start of this version.");
    if (!marked) fill(text, erased(shown));
    else if (!since) fill(text, counting, marked.text);
    else if (!earlier) fill(text, erased(since));
    else fill(text, counting, changesBetween(earlier, question, source.numbering));
  }

  const refresh = live(view, summary, async () => {
    const record = await loadRecord(view.id, options);
    const board = `#/board${query({ gate: record?.gate ?? null })}`;
    update(back, h("a", { href: board }, "Board"), record && [" / ", name(record.gate)]);
    if (!record) {
      body.hidden = true;
      return empty("No item of this name has been asked about at this gate.");
    }
    const since = record.entries.find((entry) => entry.handoff_id === options.get("since"));
    /** @type {Handoff} */
    const handoff = await get(path`/v1/handoffs/${record.shown.handoff_id}`, { brief: "true" });
    await drawText(record, handoff, since);
    if (!view.signal.aborted) setTitle(record.id);
    update(title, name(record.id));
    update(verdict, verdictSection(record));
    update(versions, versionsSection(record));
    update(choice, tabs(record, since));
    body.hidden = false;
    // An empty region would say that it is still loading.
    return h("div", {}, gateLinks(record), notices(record, handoff, view.id));
  });

  fill(root, back, title, summary, body);
  await refresh();
  // Back leads to where the reader was, and not to the finding again.
  if (!history.state?.scroll) revealFinding(root, options.get("finding") ?? "");
}
