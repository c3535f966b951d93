// Makes the fields of a form from a contract. Nothing is ever chosen or filled in beforehand.

/** @import { Child } from "./dom.js" */
/** @import { Json } from "./json.js" */
/** @import { Quotation } from "./reader.js" */
/** @import { Shape } from "./schema.js" */
import { fill, h, newId } from "./dom.js";
import { label } from "./format.js";
import { Numeral, asText, itemsOf, membersOf, same, tryParse, write } from "./json.js";
import { shapeOf, typesOf } from "./schema.js";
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
 * @property {() => Quotation | null} quotation Takes the passage that is selected in the text.
 * @property {string} title
 * @property {boolean} isRequired
 * @property {number} depth How many objects lie between it and the nearest list.
 */

/** @typedef {(shape: Shape, spot: Spot, value: Json | undefined) => Field} Maker */

const MOST_RADIOS = 7;
/** A contract may refer to itself, so objects below this depth are typed as JSON. */
const MOST_DEPTH = 4;
const LONGEST_ONE_LINE = 120;
const QUOTE_NAMES = ["quote", "quotation", "excerpt"];
const LINE_NAMES = ["line", "line_number"];

/** @param {HTMLElement} element */
function changed(element) {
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
function framed(shape, spot, content, hint = "") {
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
function stringField(shape, spot, value) {
  const most = shape.keywords.get("maxLength");
  const isShort = most instanceof Numeral && most.value <= LONGEST_ONE_LINE;
  const control = h("textarea", { dir: "auto", rows: "1", class: !isShort && spot.depth === 1 && "roomy" });
  control.value = typeof value === "string" ? value : "";
  return { element: framed(shape, spot, control), read: () => control.value || undefined, blank: "" };
}

/** Text, because a number input rounds long integers. @type {Maker} */
function numberField(shape, spot, value) {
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
function choiceField(shape, spot, value) {
  const { choices } = shape;
  const chosen = choices.findIndex((choice) => same(choice.value, value));
  if (choices.length > MOST_RADIOS) {
    const select = h(
      "select",
      {},
      h("option"),
      choices.map(({ text }) => h("option", {}, text)),
    );
    select.selectedIndex = chosen + 1;
    return { element: framed(shape, spot, select), read: () => choices[select.selectedIndex - 1]?.value };
  }
  const name = newId();
  const radios = choices.map((_, index) => h("input", { type: "radio", name, checked: index === chosen }));
  const labels = choices.map(({ text }, index) => h("label", {}, radios[index], h("bdi", {}, text)));
  function clear() {
    for (const radio of radios) radio.checked = false;
    changed(radios[0]);
  }
  const clearing = !spot.isRequired && button("Clear", clear, { class: "quiet" });
  return {
    element: framed(shape, spot, [h("div", { class: "choices" }, labels, clearing)]),
    read: () => choices[radios.findIndex((radio) => radio.checked)]?.value,
  };
}

/** @type {Maker} */
function fixedField(shape, spot, value) {
  const only = shape.choices[0].value;
  const control = h("input", { readonly: true, value: asText(only) });
  const read = () => (!spot.isRequired && same(value, only) ? only : undefined);
  return { element: framed(shape, spot, control), read, blank: only };
}

/** For a value that no plainer field can hold. @type {Maker} */
function jsonField(shape, spot, value) {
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

/** @type {Maker} */
function objectField(shape, spot, value) {
  const declared = membersOf(shape.keywords.get("properties"));
  const required = itemsOf(shape.keywords.get("required")).map(asText);
  const names = [...new Set([...declared.keys(), ...required])];
  const fields = new Map(
    names
      .filter((name) => declared.get(name) !== false)
      .map((name) => {
        const own = shapeOf(spot.contract, declared.get(name));
        // A title behind a $ref names a type, which several members may share.
        const title = asText(membersOf(declared.get(name)).get("title") ?? label(name));
        const place = { ...spot, title, isRequired: required.includes(name), depth: spot.depth + 1 };
        return [name, makeField(own, place, membersOf(value).get(name))];
      }),
  );

  /** @param {(field: Field) => Json | undefined} valueOf */
  function members(valueOf) {
    /** @type {Map<string, Json>} */
    const found = new Map();
    for (const [name, field] of fields) {
      const given = valueOf(field);
      const member = given === undefined && required.includes(name) ? field.blank : given;
      if (member !== undefined) found.set(name, member);
    }
    return found;
  }

  const isBlank = () => [...fields.values()].every((field) => field.read() === undefined);
  return {
    element: framed(
      shape,
      spot,
      [...fields.values()].map((field) => field.element),
    ),
    read: () => (isBlank() ? undefined : members((field) => field.read())),
    blank: members(() => undefined),
    child: (step) => fields.get(step),
  };
}

/** Makes an item from a passage, if an item has a member for one. @param {Shape} item */
function quoter(item) {
  const declared = membersOf(item.keywords.get("properties"));
  const [quote, line] = [QUOTE_NAMES, LINE_NAMES].map((names) => names.find((name) => declared.has(name)));
  if (!quote) return undefined;
  return (/** @type {Quotation} */ quotation) => {
    /** @type {Map<string, Json>} */
    const members = new Map([[quote, quotation.text]]);
    if (line && quotation.line) members.set(line, new Numeral(String(quotation.line)));
    return members;
  };
}

/** @type {Maker} */
function listField(shape, spot, value) {
  const item = shapeOf(spot.contract, shape.keywords.get("items"));
  /** @type {Field[]} */
  const fields = [];
  const rows = h("div", { class: "items" });
  const adding = button("Add an item", () => addByHand(undefined));

  function renumber() {
    fields.forEach(({ element }, index) => {
      const title = `${spot.title || "Item"} ${index + 1}`;
      const caption = element.querySelector("bdi");
      if (caption) fill(caption, title);
      element.nextElementSibling?.setAttribute("aria-label", `Remove ${title}`);
    });
  }

  /** @param {Json | undefined} given */
  function add(given) {
    const field = makeField(item, { ...spot, title: "Item", isRequired: true, depth: 1 }, given);
    const row = h("div", { class: "item" }, field.element, button("Remove", remove, { class: "quiet" }));
    function remove() {
      fields.splice(fields.indexOf(field), 1);
      row.remove();
      renumber();
      adding.focus();
      changed(rows);
    }
    fields.push(field);
    rows.append(row);
    return field;
  }

  /** @param {Json | undefined} given */
  function addByHand(given) {
    const field = add(given);
    renumber();
    changed(rows);
    focusOn(field);
  }

  const fromQuotation = quoter(item);
  const addQuotation = () => {
    const quotation = spot.quotation();
    if (quotation) addByHand(fromQuotation?.(quotation));
  };
  const quoting = fromQuotation && [
    button("Quote the selection", addQuotation, { class: "primary quoting" }),
    h("span", { class: "hint unquoted" }, "or select a passage to quote"),
  ];

  /** @param {Field} field */
  function itemOf(field) {
    const given = field.read();
    return given !== undefined ? given : field.blank !== undefined ? field.blank : "";
  }

  itemsOf(value).forEach(add);
  renumber();
  return {
    element: framed(shape, spot, [rows, h("div", { class: "actions" }, adding, quoting)]),
    read: () => (fields.length ? fields.map(itemOf) : undefined),
    blank: [],
    child: (step) => fields[Number(step)],
  };
}

const MAKERS = {
  string: stringField,
  number: numberField,
  choice: choiceField,
  fixed: fixedField,
  json: jsonField,
  object: objectField,
  list: listField,
};

/** @type {Maker} */
function makeField(shape, spot, value) {
  const kind = shape.kind === "object" && spot.depth > MOST_DEPTH ? "json" : shape.kind;
  const field = MAKERS[kind](shape, spot, value);
  return shape.isNullable && kind !== "choice" ? { ...field, blank: null } : field;
}

/**
 * The form for a whole answer, or null if the contract says too little for one.
 * @param {Json} contract
 * @param {Json | undefined} value What to fill it with.
 * @param {() => Quotation | null} quotation
 */
export function makeForm(contract, value, quotation) {
  const shape = shapeOf(contract, contract);
  if (shape.kind === "json") return null;
  const title = shape.kind === "object" ? "" : "Answer";
  return makeField(shape, { contract, quotation, title, isRequired: true, depth: 0 }, value);
}
