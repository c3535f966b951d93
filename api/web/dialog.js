// Asks before an action that cannot be taken back.

/** @import { Child } from "./dom.js" */
import { asProblem } from "./api.js";
import { fill, h, newId } from "./dom.js";
import { button, message } from "./widgets.js";

/**
 * Opens a dialog, and resolves once it has closed.
 * @param {string} title
 * @param {Child} content
 * @param {Record<string, () => Promise<unknown>>} actions By their buttons' texts. If the server
 *   refuses one, the dialog says why and stays open.
 * @returns {Promise<void>}
 */
export function ask(title, content, actions, dismissal = "Go back") {
  const titleId = newId();
  const refusal = h("p", { class: "notice bad", role: "alert" });
  const choices = Object.entries(actions);
  const buttons = choices.map(([text, action]) =>
    button(text, () => perform(action), { class: choices.length === 1 && "primary" }),
  );
  const dismiss = button(dismissal, () => dialog.close());
  const dialog = h(
    "dialog",
    { "aria-labelledby": titleId },
    h("h2", { id: titleId }, title),
    h("div", { class: "content" }, content),
    refusal,
    h("div", { class: "actions" }, dismiss, buttons),
  );

  /** @param {() => Promise<unknown>} action */
  async function perform(action) {
    if (dialog.ariaBusy) return;
    dialog.ariaBusy = "true";
    try {
      await action();
      dialog.close();
    } catch (error) {
      fill(refusal, message(asProblem(error).message));
    } finally {
      dialog.ariaBusy = null;
    }
  }

  document.body.append(dialog);
  dialog.showModal();
  (dialog.querySelector("textarea") ?? dialog.querySelector("input") ?? dismiss).focus();
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.remove()));
  });
}
