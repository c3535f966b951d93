// Reads a contract for what a form needs to know of each value.

/** @import { Json } from "./json.js" */
import { asText, itemsOf, membersOf, stepsOf } from "./json.js";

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
  /** @type {Json | undefined} */
  let at = contract;
  try {
    for (const step of stepsOf(decodeURIComponent(reference.slice(1)))) {
      at = Array.isArray(at) ? at[Number(step)] : membersOf(at).get(step);
    }
  } catch {
    return undefined;
  }
  return at;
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
function flatten(contract, schema, seen = new Set()) {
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

/** Empty unless its values can be listed. @param {Map<string, Json>} keywords */
function choicesOf(keywords) {
  const only = keywords.get("const");
  if (only !== undefined) return [{ value: only, text: asText(keywords.get("title") ?? only) }];
  const isBoolean =
    typesOf(keywords)
      .filter((type) => type !== "null")
      .join() === "boolean";
  const values = itemsOf(keywords.get("enum") ?? (isBoolean ? [true, false] : []));
  return values.map((value) => ({
    value,
    text: typeof value === "boolean" ? (value ? "Yes" : "No") : asText(value ?? "None"),
  }));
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
  if (others.length === 1) merge(keywords, others[0]);
  const isNullable = others.length < flat.length || typesOf(keywords).includes("null");

  const listed = others.map(choicesOf);
  const isList = listed.length > 1 && listed.every((each) => each.length);
  const choices = isList ? listed.flat() : choicesOf(keywords);
  if (!choices.length) return { kind: kindOf(keywords), keywords, isNullable, choices };
  if (isNullable && !choices.some(({ value }) => value === null)) {
    choices.push({ value: null, text: "None" });
  }
  const kind = keywords.has("const") && !isNullable ? "fixed" : "choice";
  return { kind, keywords, isNullable, choices };
}
