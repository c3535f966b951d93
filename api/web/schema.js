// Reads a contract for what a form needs to know of each value.

/** @import { Json } from "./json.js" */
import { label } from "./format.js";
import { asText, itemsOf, membersOf, same, stepsOf, valueAt, write } from "./json.js";

/**
 * @typedef {object} Shape
 * @property {"choice" | "fixed" | "string" | "number" | "object" | "list" | "json"} kind
 * @property {Map<string, Json>} keywords With those of $ref and allOf among them.
 * @property {boolean} isNullable
 * @property {{value: Json, text: string}[]} choices
 */

/**
 * What a $ref names.
 * @param {Json} contract
 * @param {string} reference
 */
export function resolve(contract, reference) {
  try {
    return valueAt(contract, stepsOf(decodeURIComponent(reference.slice(1))));
  } catch {
    return undefined;
  }
}

/**
 * The earlier keyword wins, but both give their members.
 * @param {Map<string, Json>} into
 * @param {Map<string, Json>} more
 */
function merge(into, more) {
  for (const [keyword, value] of more) {
    const present = into.get(keyword);
    if (present === undefined) into.set(keyword, value);
    else if (keyword === "required") into.set(keyword, [...itemsOf(present), ...itemsOf(value)]);
    else if (keyword === "properties") {
      const members = new Map(membersOf(present));
      for (const [name, schema] of membersOf(value)) {
        const first = members.get(name);
        members.set(name, first === undefined ? schema : new Map([["allOf", [first, schema]]]));
      }
      into.set(keyword, members);
    }
  }
}

/** @param {Json} contract @param {Json | undefined} schema @param {Set<Json | undefined>} seen */
export function flatten(contract, schema, seen = new Set()) {
  if (seen.has(schema)) return new Map();
  seen.add(schema);
  const keywords = new Map(membersOf(schema));
  const reference = keywords.get("$ref");
  const named = typeof reference === "string" ? [resolve(contract, reference)] : [];
  for (const each of [...named, ...itemsOf(keywords.get("allOf"))]) {
    merge(keywords, flatten(contract, each, seen));
  }
  return keywords;
}

/** @param {Map<string, Json>} keywords */
export function typesOf(keywords) {
  const type = keywords.get("type");
  return (typeof type === "string" ? [type] : itemsOf(type)).map(asText);
}

/** @param {Json} value */
function plainly(value) {
  return typeof value === "boolean" ? (value ? "Yes" : "No") : asText(value ?? "None");
}

/** Empty unless its values can be listed. @param {Map<string, Json>} keywords */
function choicesOf(keywords) {
  const only = keywords.get("const");
  if (only !== undefined) return [{ value: only, text: plainly(keywords.get("title") ?? only) }];
  const isBoolean =
    typesOf(keywords)
      .filter((type) => type !== "null")
      .join() === "boolean";
  const values = itemsOf(keywords.get("enum") ?? (isBoolean ? [true, false] : []));
  return values.map((value) => ({ value, text: plainly(value) }));
}

/**
 * Gives a place to the members that only some cases have, or no field could mend their absence.
 * @param {Map<string, Json>} keywords
 * @param {Map<string, Json>[]} cases
 */
function addMembersOf(keywords, cases) {
  const members = new Map(membersOf(keywords.get("properties")));
  const declared = cases.map((each) => membersOf(each.get("properties")));
  const required = cases.flatMap((each) => itemsOf(each.get("required")).map(asText));
  for (const name of [...declared.flatMap((each) => [...each.keys()]), ...required]) {
    if (members.has(name)) continue;
    const schemas = declared.flatMap((each) => each.get(name) || []);
    const isAlike = schemas.every((each) => same(each, schemas[0]));
    members.set(name, isAlike ? (schemas[0] ?? true) : new Map([["anyOf", schemas]]));
  }
  keywords.set("properties", members);
}

/** What all the alternatives say. @param {Map<string, Json>[]} branches */
function commonTo([first, ...rest]) {
  const common = new Map(
    [...first].filter(([keyword, value]) => rest.every((each) => same(each.get(keyword), value))),
  );
  const isAlways = (/** @type {Json} */ name) =>
    rest.every((each) => itemsOf(each.get("required")).includes(name));
  return common.set("required", itemsOf(first.get("required")).filter(isAlways));
}

/** @param {Map<string, Json>} keywords @returns {Shape["kind"]} */
function kindOf(keywords) {
  const type = typesOf(keywords)
    .filter((each) => each !== "null")
    .join();
  const hasMembers =
    membersOf(keywords.get("properties")).size + itemsOf(keywords.get("required")).length > 0;
  const isUniform = keywords.get("items") instanceof Map && !keywords.has("prefixItems");
  if (type === "string") return "string";
  if (type === "number" || type === "integer") return "number";
  if ((type === "object" || !type) && hasMembers) return "object";
  if ((type === "array" || !type) && isUniform) return "list";
  return "json";
}

/** @param {Json} contract @param {Json | undefined} schema @returns {Shape} */
export function shapeOf(contract, schema) {
  const keywords = flatten(contract, schema);
  const branches = itemsOf(keywords.get("anyOf") ?? keywords.get("oneOf"));
  const flat = branches.map((branch) => flatten(contract, branch));
  const others = flat.filter((branch) => typesOf(branch).join() !== "null");
  if (others.length) merge(keywords, commonTo(others));
  if (typesOf(keywords).includes("object") || keywords.has("properties")) {
    const conditions = [keywords, ...itemsOf(keywords.get("allOf")).map(membersOf)];
    const outcomes = conditions.flatMap((each) => [each.get("then"), each.get("else")]);
    addMembersOf(keywords, [...others, ...outcomes.map((each) => flatten(contract, each))]);
  }
  const isNullable = others.length < flat.length || typesOf(keywords).includes("null");

  const listed = others.map(choicesOf);
  const isList = listed.length > 1 && listed.every((each) => each.length);
  const distinct = new Map(listed.flat().map((choice) => [write(choice.value), choice]));
  const choices = isList ? [...distinct.values()] : choicesOf(keywords);
  if (!choices.length) return { kind: kindOf(keywords), keywords, isNullable, choices };
  if (isNullable && !choices.some(({ value }) => value === null)) {
    choices.push({ value: null, text: "None" });
  }
  const kind = keywords.has("const") && !isNullable ? "fixed" : "choice";
  return { kind, keywords, isNullable, choices };
}

/** A value in the words of its choice, if it is one. @param {Shape} shape @param {Json} value */
export function textOf(shape, value) {
  return shape.choices.find((choice) => same(choice.value, value))?.text ?? plainly(value);
}

/** An item of a list, or a member of an object. @param {Json} contract @param {Shape} shape @param {string} step */
export function childOf(contract, shape, step) {
  if (shape.kind === "list") {
    return { shape: shapeOf(contract, shape.keywords.get("items")), title: String(Number(step) + 1) };
  }
  const declared = membersOf(shape.keywords.get("properties")).get(step);
  // A title behind a $ref names a type, which several members may share.
  return {
    shape: shapeOf(contract, declared),
    title: asText(membersOf(declared).get("title") ?? label(step)),
  };
}

/**
 * A place in an answer, with a title such as "Evidence 2: Quote".
 * @param {Json} contract
 * @param {string[]} path
 * @param {number} untitled How many of its first steps the title leaves out.
 */
export function placeAt(contract, path, untitled = 0) {
  let shape = shapeOf(contract, contract);
  let title = "";
  for (const [index, step] of path.entries()) {
    const child = childOf(contract, shape, step);
    if (index === untitled) title = "";
    title =
      shape.kind === "list"
        ? `${title || "Item"} ${child.title}`
        : title
          ? `${title}: ${child.title}`
          : child.title;
    shape = child.shape;
  }
  return { shape, title };
}
