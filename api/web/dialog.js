// Asks before an action that cannot be taken back.

/** @import { Child } from "./dom.js" */
import { asProblem } from "./api.js";
import { fill, h, newId } from "./dom.js";
import { spareComposition } from "./ime.js";
import { button, message } from "./widgets.js";

/** Where the dialog that asked has gone with its view. @param {string} title @param {string} choice @param {string} why */
function tellLate(title, choice, why) {
  const content = [
    h("p", {}, `You answered “${title}” with “${choice}”.`),
    h("p", { class: "notice bad" }, message(why)),
  ];
  ask("Something went wrong", content, {}, "Close");
}

/**
 * Opens a dialog, and resolves once it has closed and no action is under way. It cannot be dismissed
 * during an action, since that would not take the action back.
 * @param {string} title
 * @param {Child} content
 * @param {Record<string, () => Promise<unknown>>} actions By their buttons' texts. If the server
 *   refuses one, the dialog says why and stays open.
 * @returns {Promise<void>}
 */
export async function ask(title, content, actions, dismissal = "Go back") {
  const titleId = newId();
  const refusal = h("p", { class: "notice bad", role: "alert" });
  const progress = h("span", { class: "hint", role: "status" });
  const choices = Object.keys(actions);
  const buttons = choices.map((text) =>
    button(text, () => choose(text), { class: choices.length === 1 && "primary" }),
  );
  const dismiss = button(dismissal, () => dialog.close());
  const dialog = h(
    "dialog",
    { "aria-labelledby": titleId, cancel: (event) => underWay && event.preventDefault() },
    h("h2", { id: titleId }, title),
    h("div", { class: "content" }, content),
    refusal,
    h("div", { class: "actions" }, progress, dismiss, buttons),
  );
  /** @type {Promise<void> | null} */
  let underWay = null;

  /** @param {boolean} isBusy */
  function showBusy(isBusy) {
    dismiss.disabled = isBusy;
    for (const each of buttons) each.ariaDisabled = String(isBusy);
    // A second Escape is not put to "cancel".
    dialog.setAttribute("closedby", isBusy ? "none" : "closerequest");
    fill(progress, isBusy && "Waiting for the server…");
  }

  /** @param {string} choice */
  async function perform(choice) {
    fill(refusal);
    showBusy(true);
    try {
      await actions[choice]();
      dialog.close();
    } catch (error) {
      const why = asProblem(error).message;
      if (dialog.open) fill(refusal, message(why));
      else tellLate(title, choice, why);
    } finally {
      showBusy(false);
    }
  }

  /** @param {string} choice */
  function choose(choice) {
    underWay ??= perform(choice).finally(() => (underWay = null));
  }

  spareComposition(dialog);
  document.body.append(dialog);
  dialog.showModal();
  (dialog.querySelector("textarea") ?? dialog.querySelector("input") ?? dismiss).focus();
  await new Promise((resolve) => dialog.addEventListener("close", resolve));
  dialog.remove();
  await underWay;
}
