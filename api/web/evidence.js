// Why a verdict is what it is: a resource's history, and bundles to take away or to check.

/** @import { Asked, History, Version } from "./replies.js" */
/** @import { View } from "./view.js" */
import { get, path } from "./api.js";
import { appealFacts } from "./appeals.js";
import { bundleChecker, downloadBundle } from "./bundles.js";
import { fill, h, update } from "./dom.js";
import { flagNotices, prunedNotice } from "./flags.js";
import { exactTime } from "./format.js";
import { outcomeBadge, seatCards } from "./panel.js";
import { heading, live, setTitle } from "./view.js";
import { button, empty, handoffLink, message, name, outline, section } from "./widgets.js";

/** @param {Asked} asked @param {boolean} isOpen */
function gateCard(asked, isOpen) {
  const { result, panel, appeal_of: appeal, pruned_at } = asked;
  const answer = panel ? seatCards(panel, result) : result && !pruned_at && outline(result.output ?? null);
  return h(
    "li",
    { class: "card", "data-key": asked.handoff_id },
    h(
      "header",
      {},
      h("h3", {}, handoffLink(asked.handoff_id, asked.task_or_gate)),
      asked.appealed_as && h("small", {}, "appealed"),
      outcomeBadge({ ...asked, ...result }),
    ),
    flagNotices(asked.flags),
    prunedNotice(pruned_at),
    appeal && appealFacts(appeal),
    answer && h("details", { open: isOpen }, h("summary", {}, panel ? "The votes" : "The answer"), answer),
  );
}

/** @param {Version} version @param {boolean} unfoldsRejects */
function versionSection({ version, input_hash, first_asked_at: time, handoffs }, unfoldsRejects) {
  const cards = handoffs.map((each) =>
    gateCard(each, unfoldsRejects && each.result?.polarity === "negative"),
  );
  return section(
    `Version ${version}`,
    h(
      "p",
      { class: "hint" },
      ["First asked ", h("time", { datetime: time }, exactTime(time))],
      [" · ", h("code", {}, input_hash)],
    ),
    h("ol", { class: "cards" }, cards),
  );
}

/** @param {View} view */
export function showHistory(view) {
  const [title, region] = [heading("History"), h("div", { class: "narrow" })];
  setTitle(`History of ${view.id}`);
  update(title, "History of ", name(view.id));
  fill(view.root, title, region);
  let isFirst = true;

  return live(view, region, async () => {
    /** @type {History} */
    const { versions, more } = await get(path`/v1/resources/${view.id}/history`);
    if (!versions.length) return empty("Nothing has been asked about this resource.");
    // Only at first, or a poll would unfold what the user has folded.
    const sections = versions.map((version) => versionSection(version, isFirst));
    isFirst = false;
    const cut = "Only the latest handoffs are shown, and numbered from 1. `bailiff export` has them all.";
    return [
      h(
        "p",
        {},
        button("Download the bundle", () => downloadBundle("resource", view.id)),
      ),
      more && h("p", { class: "notice warn" }, message(cut)),
      sections,
    ];
  })();
}

/**
 * @param {string} title
 * @param {string} action
 * @param {(id: string) => unknown} act
 */
function idForm(title, action, act) {
  const id = title.toLowerCase();
  const input = h("input", { id, required: true, autocapitalize: "off", spellcheck: "false" });
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    if (input.value.trim()) act(input.value.trim());
  }
  const field = h("div", { class: "field" }, h("label", { for: id }, title), input);
  return h("form", { class: "inline", submit }, field, h("button", {}, action));
}

/** @param {View} view */
export async function showEvidence(view) {
  /** @param {string} text */
  const hint = (text) => h("p", { class: "hint" }, message(text));
  const sections = [
    section(
      "A resource's history",
      hint("Each version that was asked about, with its verdicts, and a bundle of it all."),
      idForm("Resource", "Show the history", (id) => (location.hash = path`#/evidence/${id}`)),
    ),
    section(
      "A session's bundle",
      hint("One file with every question in full, its attempts, results, receipts and journal entries."),
      idForm("Session", "Download the bundle", (id) => downloadBundle("session", id)),
    ),
    section(
      "Check a bundle",
      hint(
        "The server checks the file against its own hashes, as `bailiff check FILE` does. " +
          "That finds damage and careless edits. It does not prove who made the file.",
      ),
      bundleChecker(),
    ),
  ];
  fill(view.root, heading("Evidence"), h("div", { class: "narrow" }, sections));
}
