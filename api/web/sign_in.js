// The form that takes a token.

import { asProblem, callerOf } from "./api.js";
import { fill, h } from "./dom.js";
import { isViewing, openLink, signIn } from "./session.js";
import { heading } from "./view.js";
import { message } from "./widgets.js";

const HELP =
  "`bailiff token create NAME --scope work` makes one for a reviewer. " +
  "The admin's is in `admin.token`, in the data folder. " +
  "To see the board of a folder of your own, run `bailiff view` there: it needs none.";

/** @param {HTMLElement} root */
function showViewingOver(root) {
  const top = heading("Signed out");
  const advice = message("To see the board, run `bailiff view` again.");
  fill(root, h("div", { class: "card lone" }, top, h("p", {}, advice)));
  top.focus();
}

/** @param {HTMLElement} root @param {string} why @param {() => void} then */
export function showSignIn(root, why, then) {
  if (isViewing()) return showViewingOver(root);
  const refusal = h("p", { class: "notice bad", role: "alert" }, why);
  const input = h("input", { id: "token", type: "password", autocomplete: "off", required: true });

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    const token = input.value.trim();
    try {
      const caller = await callerOf(token);
      if (caller.attempt_id === null) signIn(token);
      else openLink(token);
    } catch (error) {
      const problem = asProblem(error);
      const unknown = "The server does not know this token. Check that you copied all of it.";
      fill(refusal, problem.status === 401 ? unknown : message(problem.message));
      return input.select();
    }
    then();
  }

  fill(
    root,
    h(
      "form",
      { class: "card lone", submit },
      heading("Sign in"),
      refusal,
      h("div", { class: "field" }, h("label", { for: "token" }, "Token"), input),
      h("button", { class: "primary" }, "Sign in"),
      h(
        "p",
        { class: "hint" },
        "The token is kept until you close this tab. If you came by a link to a review, open the whole link: it needs no token.",
      ),
      h("details", { class: "hint" }, h("summary", {}, "Where to get a token"), message(HELP)),
    ),
  );
  input.focus();
}
