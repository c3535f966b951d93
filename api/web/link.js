// What a link opens: it asks who is there, and then shows its one review.

import { fill, h } from "./dom.js";
import { showReview } from "./review.js";
import { isAtLink, signedInToken } from "./session.js";
import { heading } from "./view.js";

/** From a link to the sign-in that this tab also has. */
export function wayBack() {
  return isAtLink() && signedInToken() !== null && h("a", { href: "#/" }, "Back to your own sign-in");
}

/** @param {HTMLElement} root */
export function showBrokenLink(root) {
  const top = heading("This link does not work");
  const advice = "It may have been cut short. Copy all of it into the address bar, or ask for a new one.";
  fill(root, h("div", { class: "card lone" }, top, h("p", {}, advice)));
  top.focus();
}

/** @param {import("./view.js").View} view */
export async function showLink(view) {
  const id = view.caller.attempt_id;
  if (id === null) return showBrokenLink(view.root);
  return showReview({ ...view, id });
}
