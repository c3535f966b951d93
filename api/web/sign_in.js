// The form that takes a token.

import { asProblem, callerOf, setToken } from "./api.js";
import { fill, h } from "./dom.js";
import { heading } from "./view.js";
import { message } from "./widgets.js";

const HELP =
  "The admin's token is in `admin.token`, in the data folder. " +
  "`bailiff token create NAME --scope work` makes one for a reviewer.";

/** @param {HTMLElement} root @param {string} why @param {() => void} then */
export function showSignIn(root, why, then) {
  const refusal = h("p", { class: "notice bad", role: "alert" }, why);
  const input = h("input", { id: "token", type: "password", autocomplete: "off", required: true });

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    const token = input.value.trim();
    try {
      await callerOf(token);
    } catch (error) {
      const problem = asProblem(error);
      const unknown = "The server does not know this token. Check that you copied all of it.";
      fill(refusal, problem.status === 401 ? unknown : message(problem.message));
      return input.select();
    }
    setToken(token);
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
      h("p", { class: "hint" }, "The token is kept until you close this tab. ", message(HELP)),
    ),
  );
  input.focus();
}
