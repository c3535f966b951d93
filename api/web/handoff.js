// One handoff: where it stands, its result, its timeline and its question.

/** @import { Handoff } from "./replies.js" */
import { asProblem, get, path, query } from "./api.js";
import { appealSections } from "./appeals.js";
import { fill, h, update } from "./dom.js";
import { flagNotices, notice, prunedNotice } from "./flags.js";
import { actionsFor } from "./handoff_actions.js";
import { SEALED, appealMark, verdictOf } from "./outcome.js";
import { isOutdated, itemAddress, itemsOf, outdatedNotice } from "./outdated.js";
import { panelViewer } from "./panel.js";
import { routingSection } from "./routes.js";
import { settleButton } from "./settle.js";
import { journalOf, timeline } from "./timeline.js";
import { heading, live, recoverFocus, setTitle } from "./view.js";
import { badge, facts, handoffLink, message, name, outline, section } from "./widgets.js";

/** @param {Handoff} handoff */
function whyFailed({ follows, panel, attempts }) {
  if (follows && attempts.at(-1)?.provenance.carried_from)
    return "The reject of the same question cannot be carried here.";
  if (follows) return "The handoff that it follows ended without an answer.";
  return panel ? "Too few seats voted to decide it." : "No attempt brought a valid answer.";
}

/** @param {Handoff} handoff */
function notices(handoff) {
  const { waiting, flags, state, seat_of: panelId, pruned_at } = handoff;
  return [
    panelId !== null &&
      h(
        "p",
        { class: "notice" },
        "This is one seat of ",
        handoffLink(panelId, "a panel"),
        ", whose tally decides.",
      ),
    handoff.is_sealed && notice("", "sealed", SEALED),
    waiting && notice("", waiting.cause, waiting.reason),
    state === "failed" && notice("bad", "failed", `${whyFailed(handoff)} This is not a verdict.`),
    flagNotices(flags),
    prunedNotice(pruned_at),
  ];
}

/** @param {Handoff} handoff */
function particulars(handoff) {
  /** @param {"task_or_gate" | "source_session_id"} key */
  const filtered = (key) =>
    h("a", { href: `#/handoffs${query({ [key]: handoff[key] })}` }, name(handoff[key]));
  const ties = [handoff.appeal_of, handoff.appealed_as, ...(handoff.panel?.seats ?? [])];
  const shown = new Set([handoff.seat_of, ...ties.map((tie) => tie?.handoff_id)]);
  const related = handoff.related
    .filter((other) => !shown.has(other.handoff_id))
    .map((other) => h("div", {}, handoffLink(other.handoff_id, other.task_or_gate), " ", badge(other.state)));
  return facts([
    ["Gate", filtered("task_or_gate")],
    ["Session", filtered("source_session_id")],
    ["Worker class", !handoff.panel && name(handoff.target_worker_class)],
    ["Follows", handoff.follows && handoffLink(handoff.follows)],
    ["Handoff id", h("code", {}, name(handoff.handoff_id))],
    ["Fingerprint", h("code", {}, handoff.fingerprint)],
    ["Result hash", handoff.result && h("code", {}, handoff.result.result_hash)],
    ["Also asked at", related.length > 0 && related],
  ]);
}

/** A question can take megabytes, so it is fetched only when opened. @param {string} url */
function questionView(url) {
  const content = h("div");
  let isLoaded = false;
  async function toggle() {
    if (isLoaded) return;
    try {
      fill(content, outline((await get(url)).question));
      isLoaded = true;
    } catch (error) {
      fill(content, message(asProblem(error).message));
    }
  }
  return h("details", { class: "question", toggle, hidden: true }, h("summary", {}, "The question"), content);
}

/** @param {import("./view.js").View} view */
export function showHandoff(view) {
  const url = path`/v1/handoffs/${view.id}`;
  const [title, region, question] = [heading("Handoff"), h("div"), questionView(url)];
  const panelSection = panelViewer();
  /** @type {Handoff} */
  let handoff;

  async function afterAction() {
    await refresh();
    recoverFocus(view);
  }

  const refresh = live(view, region, async () => {
    handoff = await get(url, { brief: "true" });
    const [routes, panel, appeals, journal, itemOf] = await Promise.all([
      routingSection(handoff),
      panelSection(handoff),
      appealSections(handoff),
      journalOf(handoff),
      itemsOf([handoff]),
    ]);
    const { result } = handoff;
    const item = itemOf(handoff);
    const itemPage = item && itemAddress(item);
    const hasText = handoff.pruned_at === null;
    const output = result && hasText && h("div", { class: "card" }, outline(result.output ?? null));
    if (!view.signal.aborted) setTitle(handoff.resource_id);
    update(title, name(handoff.resource_id));
    question.hidden = !hasText;
    return [
      h(
        "div",
        { class: "standing" },
        h("p", {}, badge(handoff.state), " ", verdictOf(handoff, item), " ", appealMark(handoff, item)),
        h(
          "div",
          { class: "actions" },
          actionsFor(view.caller, () => handoff, afterAction),
          itemPage && h("a", { class: "button", href: itemPage }, "Item"),
          h("a", { class: "button", href: path`#/evidence/${handoff.resource_id}` }, "History"),
        ),
      ),
      isOutdated(handoff, item) && outdatedNotice(handoff, item),
      notices(handoff),
      h(
        "div",
        { class: "columns" },
        h(
          "div",
          {},
          appeals,
          panel ?? (output && section("Result", output)),
          section(
            "Timeline",
            timeline(handoff, journal, (receipt) =>
              settleButton(view.caller, { ...handoff, ...receipt }, afterAction),
            ),
          ),
        ),
        h("div", {}, section("Details", particulars(handoff)), routes),
      ),
    ];
  });

  fill(view.root, title, region, question);
  return refresh();
}
