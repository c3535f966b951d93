// Effects that are not confirmed.

/** @import { Effect } from "./replies.js" */
import { list } from "./api.js";
import { fill, h } from "./dom.js";
import { count } from "./format.js";
import { settleButton } from "./settle.js";
import { heading, live, recoverFocus } from "./view.js";
import { empty, handoffLink, message, moment, name, pager, table } from "./widgets.js";

/** @param {Effect} effect */
function aboutCell({ handoff_id, event_id, resource_id, task_or_gate }) {
  if (handoff_id)
    return [handoffLink(handoff_id, resource_id ?? handoff_id), h("small", {}, name(task_or_gate ?? ""))];
  return [resource_id ? name(resource_id) : "An event", h("small", {}, name(event_id ?? ""))];
}

/** @param {import("./view.js").View} view */
export function showEffects(view) {
  const effect = view.options.get("effect") === "pending" ? "pending" : "in_doubt";
  const isDoubt = effect === "in_doubt";
  const region = h("div");

  /** @param {Effect} receipt */
  const row = (receipt) => ({
    key: receipt.receipt_id,
    cells: [
      aboutCell(receipt),
      name(receipt.consumer),
      count(receipt.call),
      [
        receipt.detail ? message(receipt.detail) : "Not confirmed yet.",
        receipt.said && h("pre", { class: "said" }, receipt.said),
      ],
      moment(receipt.changed_at),
      settleButton(view.caller, receipt, () => refresh().then(() => recoverFocus(view))),
    ],
  });

  const refresh = live(view, region, async () => {
    const { items, next } = await list("effects", { effect, cursor: view.options.get("cursor") });
    return [
      items.length
        ? table(["About", "Consumer", "Call", "Why", "Last change", ""], items.map(row))
        : empty(isDoubt ? "No effect is in doubt." : "No effect is pending."),
      pager("#/effects", view.options, next),
    ];
  });

  const kinds = h(
    "nav",
    { class: "chips", "aria-label": "Kinds" },
    h("a", { href: "#/effects", id: "in-doubt", "aria-current": isDoubt && "true" }, "in doubt"),
    h(
      "a",
      { href: "#/effects?effect=pending", id: "pending", "aria-current": !isDoubt && "true" },
      "pending",
    ),
  );
  const meaning = isDoubt
    ? "These calls to consumers may or may not have acted. None is repeated until you settle it."
    : "These are being delivered, or their consumer has yet to acknowledge them. A call that fails is repeated by itself.";
  fill(view.root, heading("Effects"), kinds, h("p", { class: "hint" }, meaning), region);
  return refresh();
}
