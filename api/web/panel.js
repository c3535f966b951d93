// A panel's rule, its seats and their votes.

/** @import { Json } from "./json.js" */
/** @import { Handoff, Panel, Seat } from "./replies.js" */
import { get, path } from "./api.js";
import { h } from "./dom.js";
import { counted } from "./format.js";
import { SEALED, hasSealedVote, outcomeBadge } from "./outcome.js";
import { handoffLink, name, outline, section } from "./widgets.js";

/** @param {Panel} panel */
function ruleText({ seats, votes_needed = 0, rungs, different_models }) {
  if (rungs) {
    const steps = rungs.map((rung) => `${rung.seats.join(" with ")} may ${rung.decides.join(" or ")}`);
    return `A ladder: ${steps.join("; otherwise ")}.`;
  }
  const regular = seats.filter((seat) => !seat.tie_break).length;
  return [
    `${counted(regular, "seat")}${regular < seats.length ? " and a tie-break" : ""}.`,
    `A pass needs ${counted(votes_needed, "positive vote")}.`,
    different_models ? "No model votes twice." : "One model may fill several seats.",
  ].join(" ");
}

/** @param {Seat} seat @param {boolean} isDecided */
function whyNoVote({ handoff_id, state, tie_break, is_sealed }, isDecided) {
  if (is_sealed) return SEALED;
  if (handoff_id === null && isDecided) return "Not needed.";
  // A panel that follows another has opened none of its seats.
  if (handoff_id === null) return tie_break ? "Opens only if its vote could settle a tie." : "Not opened.";
  return (state === "failed" || state === "cancelled") && "This is not a vote.";
}

/** @param {Seat} seat @param {Json | undefined} output @param {boolean} isDecided */
function seatCard(seat, output, isDecided) {
  const { handoff_id: id, target_worker_class: workerClass } = seat;
  const why = whyNoVote(seat, isDecided);
  return h(
    "li",
    { class: "card", "data-key": seat.name },
    h(
      "header",
      {},
      h("h3", {}, id === null ? name(seat.name) : handoffLink(id, seat.name)),
      seat.tie_break && h("small", {}, "tie-break"),
      workerClass !== seat.name && h("small", {}, "class ", name(workerClass)),
      outcomeBadge(seat),
    ),
    why && h("p", { class: "hint" }, why),
    output !== undefined && outline(output),
  );
}

/**
 * @param {Panel} panel
 * @param {Handoff["result"]} tally
 * @param {Map<string | null, Json | undefined>} outputs By the seat's id.
 */
export function seatCards({ seats }, tally, outputs = new Map()) {
  for (const vote of tally?.votes ?? []) outputs.set(vote.handoff_id, vote.output);
  const cards = seats.map((seat) => seatCard(seat, outputs.get(seat.handoff_id), tally !== null));
  return h("ol", { class: "cards" }, cards);
}

/** Sealed ones too. @param {Panel} panel */
export function votesOf({ seats }) {
  return seats.filter((seat) => seat.polarity || hasSealedVote(seat));
}

/** Makes the section for one handoff. Until there is a tally to hold them, it fetches each vote once. */
export function panelViewer() {
  /** @type {Map<string | null, Json | undefined>} */
  const outputs = new Map();

  /** @param {Seat} seat */
  async function fetchVote({ handoff_id: id, polarity }) {
    if (id === null || !polarity || outputs.has(id)) return;
    /** @type {Handoff} */
    const { result } = await get(path`/v1/handoffs/${id}`, { brief: "true" });
    outputs.set(id, result?.output);
  }

  return async (/** @type {Handoff} */ { panel, result, pruned_at }) => {
    if (!panel) return null;
    if (pruned_at) outputs.clear();
    else if (!result) await Promise.all(panel.seats.map(fetchVote));
    const votes = votesOf(panel);
    const split = votes.some(hasSealedVote)
      ? "sealed until you have voted"
      : `${votes.filter((seat) => seat.polarity === "positive").length} positive`;
    const count = `${counted(votes.length, "vote")}${result ? "" : " so far"}, ${split}.`;
    return section(
      "Panel",
      h("p", {}, h("strong", {}, count), " ", ruleText(panel)),
      seatCards(panel, result, outputs),
    );
  };
}
