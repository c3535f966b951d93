// Checks an answer against its contract before it is sent, since the server notes a refused answer
// for good. The server has the last word, so whatever is unsure here passes.

/** @import { Json } from "./json.js" */
import { counted } from "./format.js";
import { Numeral, asText, itemsOf, membersOf, same, write } from "./json.js";
import { resolve, typesOf } from "./schema.js";

/** @typedef {{path: string[], message: string}} Fault */
/** @typedef {Map<string, Json>} Keywords */

const MOST_STEPS = 200_000;
/** What the server's patterns read otherwise, or match in linear time where a browser's may hang. */
const UNSURE_PATTERN = /\)[*+{]|\\[sSpP]|\[:|\(\?[^:]|(?:[*+].*){4}/;

/** @type {Record<string, [string, (value: Json) => boolean]>} */
const TYPES = {
  null: ["null", (value) => value === null],
  boolean: ["true or false", (value) => typeof value === "boolean"],
  string: ["text", (value) => typeof value === "string"],
  number: ["a number", (value) => value instanceof Numeral],
  integer: ["a whole number", (value) => value instanceof Numeral && Number.isInteger(+value.digits)],
  array: ["a list", Array.isArray],
  object: ["an object", (value) => value instanceof Map],
};

/** @type {[string, string, (value: number | bigint, bound: number | bigint) => boolean][]} */
const BOUNDS = [
  ["minimum", "at least", (value, bound) => value >= bound],
  ["maximum", "at most", (value, bound) => value <= bound],
  ["exclusiveMinimum", "more than", (value, bound) => value > bound],
  ["exclusiveMaximum", "less than", (value, bound) => value < bound],
];

/**
 * @param {Keywords} keywords
 * @param {string} suffix As in minItems.
 * @param {number} size
 * @param {string} noun
 */
function* sizeFaults(keywords, suffix, size, noun) {
  const [least, most] = [keywords.get(`min${suffix}`), keywords.get(`max${suffix}`)];
  if (least instanceof Numeral && size < least.value) {
    const isBlank = size === 0 && suffix === "Length";
    yield isBlank ? "Fill this in." : `Needs at least ${counted(least.value, noun)}.`;
  }
  if (most instanceof Numeral && size > most.value) {
    yield `Takes at most ${counted(most.value, noun)}, and has ${size}.`;
  }
}

class Checker {
  steps = 0;
  /** How often something could not be judged. */
  doubts = 0;

  /** @param {Json} contract */
  constructor(contract) {
    this.contract = contract;
  }

  /** @param {Json | undefined} schema @param {Json} value @returns {boolean | undefined} */
  fits(schema, value) {
    const before = this.doubts;
    if (!this.faults(schema, value, []).next().done) return false;
    return this.doubts === before || undefined;
  }

  /** @param {string} pattern @param {string} text @returns {boolean | undefined} */
  matches(pattern, text) {
    try {
      if (!UNSURE_PATTERN.test(pattern)) return new RegExp(pattern, "u").test(text);
    } catch {
      // The server's syntax is the wider one.
    }
    this.doubts += 1;
    return undefined;
  }

  /**
   * @param {Json | undefined} schema
   * @param {Json} value
   * @param {string[]} path
   * @returns {Generator<Fault>}
   */
  *faults(schema, value, path) {
    if (schema === false) yield { path, message: "The contract does not allow this." };
    if (!(schema instanceof Map)) return;
    if (++this.steps > MOST_STEPS) {
      this.doubts += 1;
      return;
    }
    for (const message of this.ownFaults(schema, value)) yield { path, message };
    if (Array.isArray(value)) yield* this.itemFaults(schema, value, path);
    if (value instanceof Map) yield* this.memberFaults(schema, value, path);
    yield* this.combinedFaults(schema, value, path);
  }

  /** @param {Keywords} keywords @param {Json} value */
  *ownFaults(keywords, value) {
    const types = typesOf(keywords).map((type) => TYPES[type]);
    if (types.length && !types.some(([, test]) => test(value))) {
      yield `Must be ${types.map(([noun]) => noun).join(" or ")}.`;
    }
    const only = keywords.get("const");
    for (const allowed of [keywords.get("enum"), only !== undefined && [only]]) {
      if (Array.isArray(allowed) && !allowed.some((each) => same(each, value))) {
        yield `Must be ${allowed.map((each) => write(each)).join(" or ") || "left out"}.`;
      }
    }
    if (value instanceof Numeral) yield* this.numberFaults(keywords, value.value);
    if (typeof value === "string") {
      yield* sizeFaults(keywords, "Length", [...value].length, "character");
      const pattern = keywords.get("pattern");
      if (typeof pattern === "string" && this.matches(pattern, value) === false) {
        yield `Must match the pattern ${pattern}`;
      }
    }
    if (Array.isArray(value)) yield* this.listFaults(keywords, value);
    if (value instanceof Map) yield* sizeFaults(keywords, "Properties", value.size, "member");
  }

  /** @param {Keywords} keywords @param {number | bigint} value */
  *numberFaults(keywords, value) {
    for (const [keyword, phrase, holds] of BOUNDS) {
      const bound = keywords.get(keyword);
      if (bound instanceof Numeral && !holds(value, bound.value)) {
        yield `Must be ${phrase} ${bound.digits}.`;
      }
    }
    const step = keywords.get("multipleOf");
    if (!(step instanceof Numeral)) return;
    if (typeof value !== "bigint" || typeof step.value !== "bigint") this.doubts += 1;
    else if (value % step.value) yield `Must be a multiple of ${step.digits}.`;
  }

  /** @param {Keywords} keywords @param {Json[]} items */
  *listFaults(keywords, items) {
    yield* sizeFaults(keywords, "Items", items.length, "item");
    const repeats = (/** @type {Json} */ item, /** @type {number} */ index) =>
      items.findIndex((other) => same(item, other)) < index;
    if (keywords.get("uniqueItems") && items.some(repeats)) yield "Has the same item twice.";
    if (!keywords.has("contains")) return;
    const verdicts = items.map((item) => this.fits(keywords.get("contains"), item));
    if (verdicts.includes(undefined)) return;
    const bounds = new Map([["minContains", new Numeral("1")], ...keywords]);
    yield* sizeFaults(bounds, "Contains", verdicts.filter(Boolean).length, "matching item");
  }

  /** @param {Keywords} keywords @param {Json[]} items @param {string[]} path */
  *itemFaults(keywords, items, path) {
    const isDraft7Tuple = Array.isArray(keywords.get("items"));
    const first = itemsOf(keywords.get(isDraft7Tuple ? "items" : "prefixItems"));
    const rest = keywords.get(isDraft7Tuple ? "additionalItems" : "items");
    for (const [index, item] of items.entries()) {
      yield* this.faults(first[index] ?? rest, item, [...path, String(index)]);
    }
  }

  /** @param {Keywords} keywords @param {Map<string, Json>} members @param {string[]} path */
  *memberFaults(keywords, members, path) {
    const required = [...itemsOf(keywords.get("required"))];
    for (const keyword of ["dependentRequired", "dependentSchemas", "dependencies"]) {
      for (const [name, need] of membersOf(keywords.get(keyword))) {
        if (!members.has(name)) continue;
        required.push(...itemsOf(need));
        yield* this.faults(need, members, path);
      }
    }
    for (const name of required.map(asText)) {
      if (!members.has(name)) yield { path: [...path, name], message: "This is required." };
    }
    for (const [name, value] of members) {
      const here = [...path, name];
      const declared = membersOf(keywords.get("properties")).get(name);
      let isAdditional = declared === undefined;
      for (const [pattern, schema] of membersOf(keywords.get("patternProperties"))) {
        const applies = this.matches(pattern, name);
        if (applies !== false) isAdditional = false;
        if (applies) yield* this.faults(schema, value, here);
      }
      yield* this.faults(isAdditional ? keywords.get("additionalProperties") : declared, value, here);
      if (this.fits(keywords.get("propertyNames"), name) === false) {
        yield { path: here, message: "The contract does not allow this name." };
      }
    }
  }

  /** @param {Keywords} keywords @param {Json} value @param {string[]} path */
  *combinedFaults(keywords, value, path) {
    const reference = keywords.get("$ref");
    if (typeof reference === "string") yield* this.faults(resolve(this.contract, reference), value, path);
    for (const each of itemsOf(keywords.get("allOf"))) yield* this.faults(each, value, path);
    for (const keyword of ["anyOf", "oneOf"]) {
      const branches = itemsOf(keywords.get(keyword));
      const verdicts = branches.map((branch) => this.fits(branch, value));
      if (branches.length && verdicts.every((fits) => fits === false)) {
        yield* this.branchFaults(branches, value, path);
      } else if (keyword === "oneOf" && verdicts.filter(Boolean).length > 1) {
        yield { path, message: "Fits more than one of the contract's alternatives." };
      }
    }
    if (keywords.has("not") && this.fits(keywords.get("not"), value)) {
      yield { path, message: "The contract rules this value out." };
    }
    // An "if" about a member that is missing holds, and would ask for a reject's evidence before any verdict.
    const isPartial =
      value instanceof Map && itemsOf(keywords.get("required")).some((name) => !value.has(asText(name)));
    const holds = keywords.has("if") && !isPartial ? this.fits(keywords.get("if"), value) : undefined;
    if (holds !== undefined) yield* this.faults(keywords.get(holds ? "then" : "else"), value, path);
  }

  /** @param {Json[]} branches None of which fits. @param {Json} value @param {string[]} path */
  *branchFaults(branches, value, path) {
    const meant = branches.filter((branch) => typesOf(membersOf(branch)).join() !== "null");
    if (meant.length === 1) yield* this.faults(meant[0], value, path);
    else yield { path, message: "Fits none of the contract's alternatives." };
  }
}

/** @param {Json} contract @param {Json} output @returns {Fault[]} */
export function check(contract, output) {
  return [...new Checker(contract).faults(contract, output, [])];
}
