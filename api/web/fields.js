// The fields that hold one value each, and the frame that every field has.

/** @import { Child } from "./dom.js" */
/** @import { Json } from "./json.js" */
/** @import { Quoter } from "./quoter.js" */
/** @import { Shape } from "./schema.js" */
import { h, newId } from "./dom.js";
import { Numeral, asText, same, tryParse, write } from "./json.js";
import { typesOf } from "./schema.js";
import { button } from "./widgets.js";

/**
 * @typedef {object} Field
 * @property {HTMLElement} element
 * @property {() => Json | undefined} read Undefined while it is blank.
 * @property {Json} [blank] What it stands for when it is blank and yet required.
 * @property {(step: string) => Field | undefined} [child]
 */

/**
 * @typedef {object} Spot Where a field stands.
 * @property {Json} contract
 * @property {Quoter} quoter
 * @property {(string | null)[]} path With null for an item of a list.
 * @property {string} title
 * @property {boolean} isRequired
 * @property {boolean} isInOptional Whether it is part of a group that may be left blank as a whole.
 * @property {number} depth How many objects lie between it and the nearest list.
 */

/** @typedef {(shape: Shape, spot: Spot, value: Json | undefined) => Field} Maker */

const MOST_RADIOS = 7;
const LONGEST_ONE_LINE = 120;
/** A character that can be seen. */
const INK = /[^\p{White_Space}\p{DI}]/u;

/** @param {HTMLElement} element */
export function changed(element) {
  element.dispatchEvent(new Event("input", { bubbles: true }));
}

/** @param {Field} field */
export function focusOn({ element }) {
  const first = element.querySelector("input, textarea, select") ?? element.querySelector("button");
  if (first instanceof HTMLElement) first.focus({ preventScroll: true });
  element.scrollIntoView({ block: "nearest" });
}

/**
 * Puts a title, the contract's description and a place for faults around a control or a group.
 * @param {Shape} shape
 * @param {Spot} spot
 * @param {HTMLElement | Child[]} content
 */
export function framed(shape, spot, content, hint = "") {
  const id = newId();
  const mayBeBlank = !spot.isRequired || (shape.isNullable && shape.kind !== "choice");
  const title = [h("bdi", {}, spot.title), mayBeBlank && h("small", {}, " optional")];
  const description = [asText(shape.keywords.get("description") ?? ""), hint].filter(Boolean);
  const help = h("p", { class: "hint", id: `${id}-hint`, dir: "auto" }, description.join(" "));
  const fault = h("p", { class: "fault", id: `${id}-fault` });
  const described = `${help.id} ${fault.id}`;
  if (Array.isArray(content)) {
    const legend = spot.title && h("legend", {}, title);
    const attributes = { class: `field ${shape.kind}`, "aria-describedby": described };
    return h("fieldset", attributes, legend, help, content, fault);
  }
  content.id = id;
  content.setAttribute("aria-describedby", described);
  return h("div", { class: "field" }, h("label", { for: id }, title), help, content, fault);
}

/** @type {Maker} */
export function stringField(shape, spot, value) {
  const most = shape.keywords.get("maxLength");
  const isShort = most instanceof Numeral && most.value <= LONGEST_ONE_LINE;
  const control = h("textarea", { dir: "auto", rows: "1", class: !isShort && spot.depth === 1 && "roomy" });
  control.value = typeof value === "string" ? value : "";
  const element = framed(shape, spot, control);
  // A list takes the quotes for its items.
  if (spot.quoter.checks(spot.path) && !spot.path.slice(-2).includes(null)) {
    const quoting = spot.quoter.buttons(({ text }) => {
      control.value = text;
      changed(control);
      control.focus();
    });
    element.append(h("div", { class: "actions" }, quoting));
  }
  return { element, read: () => (INK.test(control.value) ? control.value : undefined) };
}

/** Text, because a number input rounds long integers. @type {Maker} */
export function numberField(shape, spot, value) {
  const [least, most] = [shape.keywords.get("minimum"), shape.keywords.get("maximum")];
  const isCount = typesOf(shape.keywords).includes("integer") && least instanceof Numeral && least.value >= 0;
  const control = h("input", { class: "number", autocomplete: "off", inputmode: isCount && "numeric" });
  control.value = asText(value ?? "");
  const range = least && most ? `From ${asText(least)} to ${asText(most)}.` : "";
  function read() {
    // Chinese and Japanese keyboards type full-width digits.
    const text = control.value.normalize("NFKC").trim();
    const number = tryParse(text.replace(/^(-?)0*(?=[\d.])/, "$1").replace(/^(-?)\./, "$10."));
    return number instanceof Numeral ? number : text || undefined;
  }
  return { element: framed(shape, spot, control, range), read };
}

/** @type {Maker} */
export function choiceField(shape, spot, value) {
  const { choices } = shape;
  const chosen = choices.findIndex((choice) => same(choice.value, value));
  if (choices.length > MOST_RADIOS) {
    const select = h(
      "select",
      {},
      h("option"),
      choices.map(({ text }) => h("option", {}, text || "Empty")),
    );
    select.selectedIndex = chosen + 1;
    return { element: framed(shape, spot, select), read: () => choices[select.selectedIndex - 1]?.value };
  }
  const name = newId();
  const radios = choices.map((_, index) => h("input", { type: "radio", name, checked: index === chosen }));
  const labels = choices.map(({ text }, index) =>
    h("label", {}, radios[index], h("bdi", {}, text || "Empty")),
  );
  function clear() {
    for (const radio of radios) radio.checked = false;
    radios[0].focus();
    changed(radios[0]);
  }
  const clearing =
    (!spot.isRequired || spot.isInOptional) &&
    button("Clear", clear, { class: "quiet", "aria-label": `Clear ${spot.title}` });
  return {
    element: framed(shape, spot, [h("div", { class: "choices" }, labels, clearing)]),
    read: () => choices[radios.findIndex((radio) => radio.checked)]?.value,
  };
}

/** @type {Maker} */
export function fixedField(shape, spot, value) {
  if (!spot.isRequired) return choiceField(shape, spot, value);
  const [only] = shape.choices;
  const control = h("input", { readonly: true, value: only.text });
  return { element: framed(shape, spot, control), read: () => undefined, blank: only.value };
}

/** For a value that no plainer field can hold. @type {Maker} */
export function jsonField(shape, spot, value) {
  const control = h("textarea", { class: "code", rows: "1", spellcheck: "false", autocapitalize: "off" });
  const isWords = typeof value === "string" && tryParse(value) === undefined;
  const isBlank = value === undefined || (value === null && shape.isNullable);
  if (!isBlank) control.value = isWords ? value : write(value, "  ");
  function read() {
    const text = control.value.trim();
    const parsed = tryParse(text);
    const isBroken = parsed === undefined && /^[[{"]/.test(text);
    control.setCustomValidity(isBroken ? "This begins as JSON, but is not." : "");
    return parsed === undefined ? text || undefined : parsed;
  }
  return { element: framed(shape, spot, control, "Plain words, or any JSON."), read };
}
