// What the form knows of the text: how to take a quote from it, and whether a quote is in it.

/** @import { Json } from "./json.js" */
/** @import { Source } from "./passages.js" */
/** @import { Quotation } from "./reader.js" */
import { h } from "./dom.js";
import { itemsOf, stepsOf } from "./json.js";
import { findPassage } from "./passages.js";
import { QuoteFinder, quotesIn } from "./quotes.js";
import { button } from "./widgets.js";

/** A longer input would hold up the page, so its quotes are left to the server. */
const LONGEST_CHECKED = 3_000_000;

/** @param {Json} value @returns {string[]} */
function stringsIn(value) {
  if (typeof value === "string") return [value];
  return (value instanceof Map ? [...value.values()] : itemsOf(value)).flatMap(stringsIn);
}

export class Quoter {
  /** @type {Source[]} */
  #sources;
  #pointers;
  #takeSelection;
  /** Whether each quote so far was found, since the check follows the typing. @type {Map<string, boolean>} */
  #verdicts = new Map();

  /** @param {Json} input @param {string[]} pointers @param {() => Quotation | null} takeSelection */
  constructor(input, pointers, takeSelection) {
    const members = input instanceof Map ? input : new Map([["text", input]]);
    this.#sources = [...members]
      .sort(([a], [b]) => Number(b === "text") - Number(a === "text"))
      .flatMap(([member, value]) =>
        stringsIn(value).map((text) => ({ member, text, finder: new QuoteFinder(text) })),
      );
    this.#pointers = pointers;
    this.#takeSelection = takeSelection;
  }

  /** Whether the server looks for quotes there. @param {(string | null)[]} path With null for any item of a list. */
  checks(path) {
    return this.#pointers
      .map(stepsOf)
      .some(
        (steps) =>
          steps.length <= path.length &&
          path.every((step, at) => step === null || [step, "*"].includes(steps[at])),
      );
  }

  /** The two ways to take a quote from the text. @param {(quotation: Quotation) => void} use */
  buttons(use) {
    const give = (/** @type {Quotation | null} */ quotation) => quotation && use(quotation);
    return (
      this.#sources.length > 0 && [
        button("Find a passage…", async () => give(await findPassage(this.#sources))),
        button("Quote the selection", () => give(this.#takeSelection()), { class: "primary quoting" }),
        h("span", { class: "hint unquoted" }, "or select one in the text"),
      ]
    );
  }

  /** @param {Json} words */
  #has(words) {
    if (typeof words !== "string") return false;
    const isThere = this.#verdicts.get(words) ?? this.#sources.some(({ finder }) => finder.find(words));
    this.#verdicts.set(words, isThere);
    return isThere;
  }

  /** The quotes of an answer that the server would not find. @param {Json} output */
  unfound(output) {
    if (this.#sources.reduce((sum, { text }) => sum + text.length, 0) > LONGEST_CHECKED) return [];
    return quotesIn(output, this.#pointers).filter(({ words }) => !this.#has(words));
  }
}
