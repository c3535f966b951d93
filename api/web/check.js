// Checks an answer against its contract before it is sent, since the server notes a refused answer
// for good. The server has the last word, so whatever is unsure here passes.

/** @import { Breach } from "./explain.js" */
/** @import { Json } from "./json.js" */
import { EMPTY, Explainer, namesIn } from "./explain.js";
import { counted } from "./format.js";
import { Numeral, asText, itemsOf, membersOf, same } from "./json.js";
import { flatten, resolve, typesOf } from "./schema.js";

/** @typedef {Generator<[keyword: string, demand: string]>} Demands */
/** @typedef {Map<string, Json>} Keywords */

const MOST_STEPS = 200_000;
/** What the server's patterns read otherwise, or match in linear time where a browser's may hang. */
const UNSURE_PATTERN = /\)[*+{]|\\[sSpP]|\[:|\(\?[^:]|(?:[*+].*){4}/;

/** @type {[string, string]} */
const MUST_BE_EMPTY = [EMPTY, "must be left empty"];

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
 * @returns {Demands}
 */
function* sizeFaults(keywords, suffix, size, noun) {
  const [least, most] = [keywords.get(`min${suffix}`), keywords.get(`max${suffix}`)];
  if (least instanceof Numeral && size < least.value) {
    const isBlank = size === 0 && suffix === "Length";
    yield [`min${suffix}`, isBlank ? "must be filled in" : `needs at least ${counted(least.value, noun)}`];
  }
  if (most instanceof Numeral && size > most.value) {
    if (Number(most.value) === 0 && suffix !== "Contains") yield MUST_BE_EMPTY;
    else yield [`max${suffix}`, `takes at most ${counted(most.value, noun)}, and has ${size}`];
  }
}

class Checker {
  steps = 0;
  /** How often something could not be judged. */
  doubts = 0;

  /** @param {Json} contract @param {Json} output @param {boolean} presumesFailure Of whatever is unsure. */
  constructor(contract, output, presumesFailure) {
    this.contract = contract;
    this.presumesFailure = presumesFailure;
    this.words = new Explainer(contract, output);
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
    if (this.presumesFailure) return false;
    this.doubts += 1;
    return undefined;
  }

  /**
   * @param {Json | undefined} schema
   * @param {Json} value
   * @param {string[]} path
   * @returns {Generator<Breach>}
   */
  *faults(schema, value, path) {
    if (schema === false) yield { path, keyword: "false", demand: "must be left out" };
    if (!(schema instanceof Map)) return;
    if (++this.steps > MOST_STEPS) {
      this.doubts += 1;
      return;
    }
    for (const [keyword, demand] of this.ownFaults(schema, value, path)) yield { path, keyword, demand };
    if (Array.isArray(value)) yield* this.itemFaults(schema, value, path);
    if (value instanceof Map) yield* this.memberFaults(schema, value, path);
    yield* this.combinedFaults(schema, value, path);
  }

  /** @param {Keywords} keywords @param {Json} value @param {string[]} path @returns {Demands} */
  *ownFaults(keywords, value, path) {
    const types = typesOf(keywords).map((type) => TYPES[type]);
    if (types.length && !types.some(([, test]) => test(value))) {
      yield ["type", `must be ${types.map(([noun]) => noun).join(" or ")}`];
    }
    const only = keywords.get("const");
    for (const allowed of [keywords.get("enum"), only !== undefined && [only]]) {
      if (Array.isArray(allowed) && !allowed.some((each) => same(each, value))) {
        yield same(allowed, [""]) ? MUST_BE_EMPTY : ["enum", this.words.allowed(allowed, path)];
      }
    }
    if (value instanceof Numeral) yield* this.numberFaults(keywords, value.value);
    if (typeof value === "string") {
      yield* sizeFaults(keywords, "Length", [...value].length, "character");
      const pattern = keywords.get("pattern");
      if (typeof pattern === "string" && this.matches(pattern, value) === false) {
        yield pattern === "^$" ? MUST_BE_EMPTY : ["pattern", this.words.pattern(pattern, path)];
      }
    }
    if (Array.isArray(value)) yield* this.listFaults(keywords, value);
    if (value instanceof Map) yield* sizeFaults(keywords, "Properties", value.size, "member");
  }

  /** @param {Keywords} keywords @param {number | bigint} value @returns {Demands} */
  *numberFaults(keywords, value) {
    for (const [keyword, phrase, holds] of BOUNDS) {
      const bound = keywords.get(keyword);
      if (bound instanceof Numeral && !holds(value, bound.value)) {
        yield [keyword, `must be ${phrase} ${bound.digits}`];
      }
    }
    const step = keywords.get("multipleOf");
    if (!(step instanceof Numeral)) return;
    const rest = typeof value === "bigint" && typeof step.value === "bigint" ? value % step.value : undefined;
    if (rest ?? this.presumesFailure) yield ["multipleOf", `must be a multiple of ${step.digits}`];
    else if (rest === undefined) this.doubts += 1;
  }

  /** @param {Keywords} keywords @param {Json[]} items @returns {Demands} */
  *listFaults(keywords, items) {
    yield* sizeFaults(keywords, "Items", items.length, "item");
    const repeats = (/** @type {Json} */ item, /** @type {number} */ index) =>
      items.findIndex((other) => same(item, other)) < index;
    if (keywords.get("uniqueItems") && items.some(repeats))
      yield ["uniqueItems", "must not have the same item twice"];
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
      const here = [...path, name];
      if (!members.has(name)) yield { path: here, keyword: "required", demand: this.words.missing(here) };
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
        yield { path: here, keyword: "propertyNames", demand: "must have another name" };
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
        const fitting = branches
          .filter((_, index) => verdicts[index])
          .map((each) => flatten(this.contract, each));
        yield { path, keyword, ...this.words.overlap(fitting, path) };
      }
    }
    if (keywords.has("not") && this.fits(keywords.get("not"), value)) {
      yield {
        path,
        keyword: "not",
        ...this.words.ruledOut(flatten(this.contract, keywords.get("not")), path),
      };
    }
    if (keywords.has("if")) yield* this.conditionFaults(keywords, value, path);
  }

  /** @param {Keywords} keywords @param {Json} value @param {string[]} path @returns {Generator<Breach>} */
  *conditionFaults(keywords, value, path) {
    const names = value instanceof Map ? namesIn(flatten(this.contract, keywords.get("if"))) : [];
    // An "if" about a member that is missing holds, and would ask for a reject's evidence before any verdict.
    const required = itemsOf(keywords.get("required"));
    if (names.some((name) => required.includes(name) && !membersOf(value).has(name))) return;
    const holds = this.fits(keywords.get("if"), value);
    if (holds === undefined) return;
    for (const breach of this.faults(keywords.get(holds ? "then" : "else"), value, path)) {
      const causes = names.filter((name) => name !== breach.path[path.length]);
      yield { since: this.words.standing(causes, path), ...breach };
    }
  }

  /**
   * Blames the alternative that was meant, if the value's type or one of its choices tells which.
   * @param {Json[]} branches None of which fits.
   * @param {Json} value
   * @param {string[]} path
   * @returns {Generator<Breach>}
   */
  *branchFaults(branches, value, path) {
    const isNull = (/** @type {Json} */ branch) => typesOf(membersOf(branch)).join() === "null";
    let failures = narrowed(branches, (branch) => !isNull(branch)).map((branch) => [
      ...this.faults(branch, value, path),
    ]);
    /** @param {string} keyword @param {number} depth @returns {(breaches: Breach[]) => boolean} */
    const meets = (keyword, depth) => (breaches) =>
      !breaches.some((each) => each.keyword === keyword && each.path.length === path.length + depth);
    failures = narrowed(narrowed(failures, meets("type", 0)), meets("enum", 1));

    const alike = (/** @type {Breach} */ a) => (/** @type {Breach} */ b) =>
      a.demand === b.demand && same(a.path, b.path);
    const shared = failures[0].filter((breach) => failures.every((breaches) => breaches.some(alike(breach))));
    if (shared.length) yield* shared;
    else if (failures.every((breaches) => breaches.length)) {
      yield { path, keyword: "anyOf", ...this.words.alternatives(failures, path) };
    }
  }
}

/** Those that pass, or all if none does. @template T @param {T[]} all @param {(each: T) => boolean} test */
function narrowed(all, test) {
  return all.some(test) ? all.filter(test) : all;
}

/** How an answer surely departs from its contract. @param {Json} contract @param {Json} output */
export function breaches(contract, output) {
  return [...new Checker(contract, output, false).faults(contract, output, [])];
}

/** How an answer departs from its contract if all that is unsure fails. @param {Json} contract @param {Json} output */
export function presumedBreaches(contract, output) {
  return [...new Checker(contract, output, true).faults(contract, output, [])];
}
