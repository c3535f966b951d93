// Words for how an answer departs from its contract, with the names that the form gives its fields.

/** @import { Json } from "./json.js" */
import { Numeral, asText, itemsOf, membersOf, valueAt } from "./json.js";
import { patternDemand } from "./patterns.js";
import { placeAt, textOf } from "./schema.js";

/**
 * @typedef {object} Breach
 * @property {string[]} path
 * @property {string} keyword The one that is not met.
 * @property {string} demand What the value has to do, as in "must be at least 3".
 * @property {string} [since] Why it has to, as in "Verdict is “reject”".
 * @property {string} [sentence] Where the demand cannot be put to the one value.
 */

/** @typedef {{path: string[], message: string}} Fault */

/** The keyword of any breach that only an empty text would mend. */
export const EMPTY = "empty";
const LONGEST_SHOWN = 40;
const MOST_LISTED = 20;
const ALL = new Intl.ListFormat("en");
const ANY = new Intl.ListFormat("en", { type: "disjunction" });

/** @param {string} text */
function capital(text) {
  return text.replace(/^./, (first) => first.toUpperCase());
}

/** The members that a schema speaks of. @param {Json | undefined} schema @returns {string[]} */
export function namesIn(schema) {
  const keywords = membersOf(schema);
  const inner = [
    keywords.get("not"),
    ...["allOf", "anyOf", "oneOf"].flatMap((each) => itemsOf(keywords.get(each))),
  ];
  const own = [
    ...membersOf(keywords.get("properties")).keys(),
    ...itemsOf(keywords.get("required")).map(asText),
  ];
  return [...new Set([...own, ...inner.flatMap((each) => (each ? namesIn(each) : []))])];
}

export class Explainer {
  #contract;
  #output;

  /** @param {Json} contract @param {Json} output */
  constructor(contract, output) {
    this.#contract = contract;
    this.#output = output;
  }

  /** @param {string[]} path @param {string[]} within The group that the title is read in. */
  #title(path, within) {
    return placeAt(this.#contract, path, within.length).title;
  }

  /** @param {Json} value @param {string[]} path */
  #shown(value, path) {
    const text = textOf(placeAt(this.#contract, path).shape, value);
    return value instanceof Numeral && text === value.digits ? text : `“${text}”`;
  }

  /** @param {Json[]} values @param {string[]} path */
  allowed(values, path) {
    if (values.length > MOST_LISTED)
      return `must be one of the ${values.length} values that the contract lists`;
    return values.length
      ? `must be ${ANY.format(values.map((value) => this.#shown(value, path)))}`
      : "must be left out";
  }

  /** @param {string[]} path */
  missing(path) {
    const { kind } = placeAt(this.#contract, path).shape;
    return kind === "choice" ? "must be chosen" : kind === "list" ? "needs an item" : "must be filled in";
  }

  /** @param {string} pattern @param {string[]} path */
  pattern(pattern, path) {
    const [example] = itemsOf(placeAt(this.#contract, path).shape.keywords.get("examples"));
    return patternDemand(pattern) + (typeof example === "string" ? `, as in “${example}”` : "");
  }

  /** How these members stand, which is why a condition holds or fails. @param {string[]} names @param {string[]} path */
  standing(names, path) {
    const clauses = names.map((name) => {
      const here = [...path, name];
      const value = valueAt(this.#output, here);
      if (value === undefined) return `${this.#title(here, path)} is empty`;
      const isPlain =
        !(value instanceof Map || Array.isArray(value)) && asText(value).length <= LONGEST_SHOWN;
      return `${this.#title(here, path)} is ${isPlain ? this.#shown(value, here) : "filled in"}`;
    });
    return ALL.format(clauses);
  }

  /** @param {Breach[][]} failures One list for each alternative. @param {string[]} path */
  alternatives(failures, path) {
    const isOwn = failures.flat().every((breach) => breach.path.length === path.length && !breach.sentence);
    /** @param {Breach} breach */
    const clause = ({ path: at, demand }) =>
      isOwn ? demand : `${at.length > path.length ? this.#title(at, path) : "this"} ${demand}`;
    const ways = [...new Set(failures.map((breaches) => ALL.format(breaches.map(clause))))].join(
      ", or else ",
    );
    if (isOwn)
      return { demand: ways.startsWith("must be ") ? ways.replaceAll("or else must be ", "or ") : ways };
    return { demand: `needs a change (${ways})`, sentence: ways };
  }

  /** @param {Json[]} fitting The alternatives that fit, where only one may. @param {string[]} path */
  overlap(fitting, path) {
    const named = fitting.map(namesIn);
    const given = named.map((names) =>
      names
        .filter((name) => !named.every((other) => other.includes(name)))
        .filter((name) => valueAt(this.#output, [...path, name]) !== undefined)
        .map((name) => this.#title([...path, name], path)),
    );
    if (given.every((titles) => titles.length)) {
      const ways = given.map((titles) => titles.join(" with ")).join("; ");
      return {
        demand: `takes only one of these: ${ways}`,
        sentence: `keep only one of these, and clear the rest: ${ways}`,
      };
    }
    const ways = fitting.map((each) =>
      asText(membersOf(each).get("title") ?? membersOf(each).get("description") ?? each),
    );
    return { demand: `must fit only one of these, so change it: ${ways.join("; ")}` };
  }

  /** @param {Json | undefined} schema What must not fit, and does. @param {string[]} path */
  ruledOut(schema, path) {
    const names = namesIn(schema);
    if (!names.length) return { demand: "must be something else" };
    const standing = this.standing(names, path);
    return { demand: `needs a change where ${standing}`, sentence: `it is not allowed that ${standing}` };
  }

  /** @param {Breach} breach @returns {Fault} */
  fault({ path, demand, since, sentence }) {
    // The standard contract's one condition, which most reviewers will meet.
    if (since === "Verdict is “reject”" && path.join() === "evidence" && demand === "needs at least 1 item") {
      return { path, message: "A reject needs evidence. Add at least one passage that breaks the rubric." };
    }
    const orders = new Map([
      ["must be filled in", "fill this in"],
      ["must be chosen", "choose one"],
    ]);
    const clause = sentence ?? orders.get(demand) ?? (since ? `this ${demand}` : demand);
    const whole = capital(since ? `since ${since}, ${clause}` : clause);
    // A full stop would be taken for a part of the expression.
    return { path, message: /regular expression \S+$/.test(whole) ? whole : `${whole}.` };
  }
}
