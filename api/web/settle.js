// Asks whether an effect in doubt took place.

/** @import { Caller, Receipt, Source } from "./replies.js" */
import { path, post, requestKey } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { Numeral } from "./json.js";
import { announce } from "./view.js";
import { button, facts, message, name } from "./widgets.js";

/**
 * Nothing, unless this caller can settle it.
 * @param {Caller} caller
 * @param {Receipt & Source} receipt
 * @param {() => unknown} then
 */
export function settleButton(caller, receipt, then) {
  const call = new Numeral(String(receipt.call ?? 1));

  async function settle() {
    const key = requestKey();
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
        ["About", receipt.resource_id && name(receipt.resource_id)],
        ["Gate", receipt.task_or_gate && name(receipt.task_or_gate)],
        ["Call", call.digits],
        ["Why", receipt.detail && message(receipt.detail)],
        ["Receipt", h("code", {}, receipt.receipt_id)],
      ]),
    ];
    await ask("Did this effect take place?", content, {
      "No, call it again": say(false),
      "Yes, mark it done": say(true),
    });
    then();
  }
  const maySettle = receipt.effect === "in_doubt" && caller.scopes.includes("manage");
  // A button that was kept from the call before would settle that one.
  return maySettle && button("Settle…", settle, { "data-key": `${receipt.receipt_id} ${call.digits}` });
}
