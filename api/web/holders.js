// Says who else has a review open.

import { h } from "./dom.js";
import { nextButton } from "./next.js";
import { button, name } from "./widgets.js";

const LIST = new Intl.ListFormat("en");

/** @param {string[]} names */
export function holders(names) {
  return LIST.formatToParts(names).map(({ type, value }) => (type === "element" ? name(value) : value));
}

/**
 * @param {import("./view.js").View} view
 * @param {string[]} names
 * @param {{wasYours: boolean, hasDraft: boolean, takeOver: () => unknown}} review
 */
export function heldNotice({ caller, signal }, names, { wasYours, hasDraft, takeOver }) {
  // A panel's other seats have holders too, and the server does not say which of them took this one.
  const news =
    names.length > 1
      ? [wasYours && "Your seat has been taken over. ", holders(names), " have this review open."]
      : [holders(names), wasYours ? " has taken this review over." : " has this review open."];
  return [
    h("p", { role: "alert" }, h("strong", {}, news), hasDraft && " Your draft is kept."),
    h(
      "div",
      { class: "actions" },
      caller.attempt_id === null && nextButton(signal),
      button(wasYours ? "Take it back" : "Take it over", takeOver),
    ),
  ];
}
