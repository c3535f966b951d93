// Effects that are not confirmed, and the settling of those in doubt.

/** @import { Caller, Receipt } from "./replies.js" */
import { list, path, post, requestKey } from "./api.js";
import { ask } from "./dialog.js";
import { fill, h } from "./dom.js";
import { Numeral } from "./json.js";
import { announce, heading, live, recoverFocus } from "./view.js";
import { button, empty, facts, handoffLink, message, name, pager, table, when } from "./widgets.js";

/**
 * Those of `receipts` that are in doubt, by their ids. Only the list of effects says which call each is at.
 * @param {Receipt[]} receipts
 * @returns {Promise<Map<string, Receipt>>}
 */
export async function effectsInDoubt(receipts) {
  const found = new Map();
  for (const { receipt_id, consumer } of receipts.filter(({ effect }) => effect === "in_doubt")) {
    let cursor = null;
    do {
      const page = await list("effects", { effect: "in_doubt", consumer, cursor });
      for (const item of page.items) found.set(item.receipt_id, item);
      cursor = page.next;
    } while (cursor !== null && !found.has(receipt_id));
  }
  return found;
}

/**
 * Nothing, unless this caller can settle it.
 * @param {Caller} caller
 * @param {Receipt} receipt
 * @param {() => unknown} then
 */
export function settleButton(caller, receipt, then) {
  async function settle() {
    const key = requestKey();
    const call = new Numeral(String(receipt.call ?? 1));
    const say = (/** @type {boolean} */ applied) => async () => {
      await post(path`/v1/receipts/${receipt.receipt_id}/settle`, { call, applied, request_key: key });
      announce(applied ? "Settled: the effect is done." : "Settled: the consumer will be called again.");
    };
    const content = [
      h(
        "p",
        {},
        "The call to ",
        name(receipt.consumer),
        " began, but was not confirmed. Look in the system that it acts on before you answer.",
      ),
      facts([
        ["Receipt", h("code", {}, receipt.receipt_id)],
        ["Call", call.digits],
      ]),
    ];
    await ask("Did this effect take place?", content, {
      "No, call it again": say(false),
      "Yes, mark it done": say(true),
    });
    then();
  }
  const maySettle = receipt.effect === "in_doubt" && caller.scopes.includes("manage");
  return maySettle && button("Settle…", settle, { "data-key": receipt.receipt_id });
}

/** @param {import("./view.js").View} view */
export function showEffects(view) {
  const effect = view.options.get("effect") === "pending" ? "pending" : "in_doubt";
  const isDoubt = effect === "in_doubt";
  const region = h("div");

  /** @param {Receipt} receipt */
  const row = (receipt) => ({
    key: receipt.receipt_id,
    cells: [
      name(receipt.consumer),
      receipt.handoff_id ? handoffLink(receipt.handoff_id) : name(receipt.event_id ?? ""),
      receipt.detail && message(receipt.detail),
      when(receipt.recorded_at),
      settleButton(view.caller, receipt, () => refresh().then(() => recoverFocus(view))),
    ],
  });

  const refresh = live(view, region, async () => {
    const { items, next } = await list("effects", { effect, cursor: view.options.get("cursor") });
    return [
      items.length
        ? table(["Consumer", "Source", "Why", "Since", ""], items.map(row))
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
    : "These are being delivered, or their consumer has yet to acknowledge them.";
  fill(view.root, heading("Effects"), kinds, h("p", { class: "hint" }, meaning), region);
  return refresh();
}
