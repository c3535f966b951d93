// What a link opens: it asks who is there, and then shows its one review.

/** @import { View } from "./view.js" */
import { fill, h } from "./dom.js";
import { packetOf, showPacket } from "./review.js";
import { isAtLink, signedInToken } from "./session.js";
import { heading, recoverFocus } from "./view.js";
import { name } from "./widgets.js";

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

/** The name is kept nowhere, so that the next person at this browser does not see it. @param {View} view @param {import("./replies.js").Packet} packet */
function askName(view, packet) {
  const hint = h(
    "p",
    { id: "reviewer-hint", class: "hint" },
    "It is recorded with your answer just as typed, and marked as unverified.",
  );
  const input = h("input", {
    id: "reviewer",
    autocomplete: "off",
    maxlength: "200",
    dir: "auto",
    required: true,
    pattern: ".*\\S.*",
    "aria-describedby": hint.id,
  });

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    fill(view.root);
    await showPacket(view, packet, input.value.trim());
    recoverFocus(view);
  }

  fill(
    view.root,
    h(
      "form",
      { class: "card lone", submit },
      heading("Who is reviewing?"),
      h("p", {}, "You are asked to review ", name(packet.resource_id), "."),
      h("div", { class: "field" }, h("label", { for: input.id }, "Your name"), hint, input),
      h("button", { class: "primary" }, "Begin the review"),
      h(
        "p",
        { class: "hint" },
        "If you have begun already in this browser, the same name brings your draft back.",
      ),
    ),
  );
  input.focus();
}

/** @param {View} view */
export async function showLink(view) {
  const id = view.caller.attempt_id;
  if (id === null) return showBrokenLink(view.root);
  const packet = await packetOf({ ...view, id });
  if (packet) askName(view, packet);
}
