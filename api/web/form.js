// Makes a form from a contract, with its groups and lists. Nothing is ever chosen or filled in beforehand.

/** @import { Field, Maker, Spot } from "./fields.js" */
/** @import { Json } from "./json.js" */
/** @import { Quotation } from "./reader.js" */
/** @import { Shape } from "./schema.js" */
import { fill, h } from "./dom.js";
import {
  changed,
  choiceField,
  fixedField,
  focusOn,
  framed,
  jsonField,
  numberField,
  stringField,
} from "./fields.js";
import { Numeral, asText, itemsOf, membersOf } from "./json.js";
import { childOf, shapeOf } from "./schema.js";
import { button } from "./widgets.js";

/** A contract may refer to itself, so objects below this depth are typed as JSON. */
const MOST_DEPTH = 4;
const QUOTE_NAMES = ["quote", "quotation", "excerpt"];
const LINE_NAMES = ["line", "line_number"];

/** What a field stands for where a value is required. @param {Field} field */
export function valueOf(field) {
  const given = field.read();
  return given === undefined ? field.blank : given;
}

/** @type {Maker} */
function objectField(shape, spot, value) {
  const declared = membersOf(shape.keywords.get("properties"));
  const required = itemsOf(shape.keywords.get("required")).map(asText);
  const names = [...new Set([...declared.keys(), ...required])];
  const isInOptional = spot.isInOptional || !spot.isRequired || shape.isNullable;
  const fields = new Map(
    names
      .filter((name) => declared.get(name) !== false)
      .map((name) => {
        const { shape: own, title } = childOf(spot.contract, shape, name);
        const [path, isRequired] = [[...spot.path, name], required.includes(name)];
        const place = { ...spot, path, title, isRequired, isInOptional, depth: spot.depth + 1 };
        return [name, makeField(own, place, membersOf(value).get(name))];
      }),
  );

  /** @param {(field: Field) => Json | undefined} read */
  function members(read) {
    /** @type {Map<string, Json>} */
    const found = new Map();
    for (const [name, field] of fields) {
      const given = read(field);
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

/**
 * Makes an item from a passage, if an item is a quote or has a member for one.
 * @param {Shape} item
 * @param {Spot} spot The item's.
 * @returns {((quotation: Quotation) => Json) | undefined}
 */
function itemQuoting(item, { contract, quoter, path }) {
  if (item.kind === "string") return quoter.checks(path) ? ({ text }) => text : undefined;
  const names = [...membersOf(item.keywords.get("properties")).keys()];
  const texts = names.filter((name) => childOf(contract, item, name).shape.kind === "string");
  const quote =
    texts.find((name) => quoter.checks([...path, name])) ?? QUOTE_NAMES.find((name) => names.includes(name));
  const line = LINE_NAMES.find((name) => names.includes(name));
  if (!quote) return undefined;
  return (quotation) => {
    /** @type {Map<string, Json>} */
    const members = new Map([[quote, quotation.text]]);
    if (line && quotation.line) members.set(line, new Numeral(String(quotation.line)));
    return members;
  };
}

/** @type {Maker} */
function listField(shape, spot, value) {
  const item = shapeOf(spot.contract, shape.keywords.get("items"));
  const place = {
    ...spot,
    path: [...spot.path, null],
    title: "Item",
    isRequired: true,
    isInOptional: false,
    depth: 1,
  };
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
    const field = makeField(item, place, given);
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

  const itemFrom = itemQuoting(item, place);
  const quoting = itemFrom && spot.quoter.buttons((quotation) => addByHand(itemFrom(quotation)));

  // A row that was added and left blank is no item.
  const filled = () => fields.filter((field) => valueOf(field) !== undefined);
  function read() {
    const items = fields.map(valueOf).filter((each) => each !== undefined);
    return items.length ? items : undefined;
  }

  itemsOf(value).forEach(add);
  renumber();
  return {
    element: framed(shape, spot, [rows, h("div", { class: "actions" }, adding, quoting)]),
    read,
    blank: [],
    child: (step) => filled()[Number(step)],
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
 * @param {import("./quoter.js").Quoter} quoter
 */
export function makeForm(contract, value, quoter) {
  const shape = shapeOf(contract, contract);
  if (shape.kind === "json") return null;
  const title = shape.kind === "object" ? "" : "Answer";
  return makeField(
    shape,
    { contract, quoter, path: [], title, isRequired: true, isInOptional: false, depth: 0 },
    value,
  );
}
