// A resource's history: each version that was asked about, with its verdicts.

/** @import { Lookup } from "./outdated.js" */
/** @import { History, Step, Version } from "./replies.js" */
import { get, path, query } from "./api.js";
import { appealFacts } from "./appeals.js";
import { downloadBundle } from "./bundles.js";
import { fill, h, update } from "./dom.js";
import { flagNotices, prunedNotice } from "./flags.js";
import { appealMark, verdictOf } from "./outcome.js";
import { isOutdated, itemsOfHistories, outdatedMark } from "./outdated.js";
import { seatCards } from "./panel.js";
import { heading, live, setTitle } from "./view.js";
import {
  badge,
  button,
  empty,
  handoffLink,
  message,
  moment,
  name,
  outline,
  person,
  section,
} from "./widgets.js";

/** @param {Step} asked @param {Lookup} itemOf @param {boolean} isOpen */
function gateCard(asked, itemOf, isOpen) {
  const { result, panel, appeal_of: appeal, pruned_at } = asked;
  const item = itemOf(asked);
  const answer = panel ? seatCards(panel, result) : result && !pruned_at && outline(result.output ?? null);
  return h(
    "li",
    { class: "card", "data-key": asked.handoff_id },
    h(
      "header",
      {},
      h("h3", {}, handoffLink(asked.handoff_id, asked.task_or_gate)),
      result?.provenance.reviewer && h("small", {}, "by ", person(result.provenance)),
      asked.stands && h("small", {}, "stands now"),
      isOutdated(asked, item) && outdatedMark(item),
      appealMark(asked, item),
      verdictOf(asked, item) || badge(asked.state),
    ),
    flagNotices(asked.flags),
    prunedNotice(pruned_at),
    appeal && appealFacts(appeal),
    answer && h("details", { open: isOpen }, h("summary", {}, panel ? "The votes" : "The answer"), answer),
  );
}

/** @param {Version} version @param {Lookup} itemOf @param {boolean} unfoldsRejects */
function versionSection({ version, input_hash, first_asked_at: time, handoffs }, itemOf, unfoldsRejects) {
  const cards = handoffs.map((each) =>
    gateCard(each, itemOf, unfoldsRejects && each.result?.polarity === "negative"),
  );
  return section(
    `Version ${version}`,
    h("p", { class: "hint" }, "First asked ", moment(time), " · ", h("code", {}, input_hash)),
    h("ol", { class: "cards" }, cards),
  );
}

/** @param {import("./view.js").View} view */
export function showHistory(view) {
  const [title, region] = [heading("History"), h("div", { class: "narrow" })];
  setTitle(`History of ${view.id}`);
  update(title, "History of ", name(view.id));
  fill(view.root, title, region);
  let isFirst = true;

  return live(view, region, async () => {
    /** @type {History} */
    const history = await get(path`/v1/resources/${view.id}/history`);
    if (!history.versions.length) {
      const href = `#/evidence${query({ name_part: view.id })}`;
      return empty("Nothing has been asked under this name. ", h("a", { href }, "Look for it within names"));
    }
    const [itemOf] = await itemsOfHistories([history]);
    // Only at first, or a poll would unfold what the user has folded.
    const sections = history.versions.map((version) => versionSection(version, itemOf, isFirst));
    isFirst = false;
    const cut = "Only the latest handoffs are shown, and numbered from 1. `bailiff export` has them all.";
    return [
      h(
        "p",
        {},
        button("Download the bundle", () => downloadBundle("resource", view.id)),
      ),
      history.more && h("p", { class: "notice warn" }, message(cut)),
      sections,
    ];
  })();
}
