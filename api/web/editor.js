// Holds an answer while it is written, as a form or as JSON, and marks its faults.

/** @import { Fault } from "./explain.js" */
/** @import { Field } from "./fields.js" */
/** @import { Json } from "./json.js" */
import { breaches } from "./check.js";
import { fill, h, update } from "./dom.js";
import { EMPTY, Explainer } from "./explain.js";
import { focusOn } from "./fields.js";
import { makeForm, valueOf } from "./form.js";
import { asText, itemsOf, membersOf, parse, same, tryParse, valueAt, write } from "./json.js";

/** @typedef {{text: string, isRaw: boolean}} Draft An unsent answer. `text` is its JSON. */

/**
 * Whether nothing that was written in `given` is missing from `kept`.
 * @param {Json | undefined} kept
 * @param {Json} given
 * @returns {boolean}
 */
function keeps(kept, given) {
  if (given instanceof Map) return [...given].every(([name, item]) => keeps(membersOf(kept).get(name), item));
  if (Array.isArray(given)) return given.every((item, index) => keeps(itemsOf(kept)[index], item));
  return (
    given === null || given === "" || same(kept, given) || (kept !== undefined && asText(kept) === given)
  );
}

const NOT_IN_TEXT = "These words are not in the text. Copy them exactly, or use “Find a passage…”.";

/**
 * Gives "" to each required member that is blank and may be nothing else. No other is given one.
 * @param {Json} contract
 * @param {Json} output
 */
function addEmpties(contract, output) {
  /** @param {Json} whole @param {string[]} path @param {string} text */
  const put = (whole, path, text) =>
    membersOf(valueAt(whole, path.slice(0, -1))).set(path[path.length - 1], text);
  const missing = breaches(contract, output).filter(({ keyword }) => keyword === "required");
  if (!missing.length) return;
  const trial = parse(write(output));
  for (const { path } of missing) put(trial, path, "x");
  for (const { path, keyword } of breaches(contract, trial)) {
    if (keyword === EMPTY && missing.some((each) => same(each.path, path))) put(output, path, "");
  }
}

export class Editor {
  element = h("div");
  hasForm = false;
  /** Null while the answer is written as JSON. @type {Field | null} */
  #form = null;
  #raw = h("textarea", { id: "raw", class: "code", rows: "10", spellcheck: "false", autocapitalize: "off" });
  #contract;
  #quoter;

  /**
   * @param {Json} contract
   * @param {import("./quoter.js").Quoter} quoter
   * @param {Draft | null} draft
   */
  constructor(contract, quoter, draft) {
    this.#contract = contract;
    this.#quoter = quoter;
    this.load(draft);
  }

  /** @returns {Draft} */
  get draft() {
    return { text: this.text, isRaw: this.isRaw };
  }

  /** @param {Draft | null} draft */
  load(draft) {
    const form = makeForm(this.#contract, draft ? tryParse(draft.text) : undefined, this.#quoter);
    this.hasForm = form !== null;
    this.#raw.value = draft?.text ?? "";
    this.#show(draft?.isRaw ? null : form);
  }

  /** @param {Field | null} form */
  #show(form) {
    this.#form = form;
    const title = h("label", { for: this.#raw.id }, "The answer as JSON");
    fill(this.element, form?.element ?? h("div", { class: "field" }, title, this.#raw));
  }

  get isRaw() {
    return this.#form === null;
  }

  get text() {
    if (!this.#form) return this.#raw.value;
    const value = valueOf(this.#form);
    return value === undefined ? "" : write(value, "  ");
  }

  /** Changes between the form and JSON, unless that would lose something. @returns {Fault[]} */
  toggle() {
    if (this.#form) {
      this.#raw.value = this.text;
      this.#show(null);
      return [];
    }
    const { output, faults } = this.text.trim() ? this.#parse() : { output: undefined, faults: [] };
    const form = makeForm(this.#contract, output, this.#quoter);
    if (faults.length || !form) return faults;
    if (output !== undefined && !keeps(valueOf(form), output)) {
      return [
        { path: [], message: "The form has no place for some of this. Remove that, or go on in JSON." },
      ];
    }
    this.#show(form);
    return [];
  }

  /** @returns {{output?: Json, faults: Fault[]}} */
  #parse() {
    const text = this.text;
    if (!text.trim()) return { faults: [{ path: [], message: "Write an answer first." }] };
    try {
      return { output: parse(text), faults: [] };
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
      return { faults: [{ path: [], message: `This is not JSON. ${error.message}` }] };
    }
  }

  /** The answer, and its faults. As JSON it is meant as it is written, so only the contract counts. */
  read() {
    const { output, faults } = this.#parse();
    if (output === undefined) return { output, faults };
    if (this.#form) addEmpties(this.#contract, output);
    const explainer = new Explainer(this.#contract, output);
    const unfound = this.#form ? this.#quoter.unfound(output) : [];
    return {
      output,
      faults: [
        ...breaches(this.#contract, output).map((breach) => explainer.fault(breach)),
        ...unfound.map(({ path }) => ({ path, message: NOT_IN_TEXT })),
      ],
    };
  }

  /** Shows each fault beside its field, and returns those that have none. @param {Fault[]} faults */
  mark(faults, { focus = false } = {}) {
    /** @type {Map<Field, string>} */
    const marked = new Map();
    const unplaced = faults.filter(({ path, message }) => {
      let field = this.#form ?? undefined;
      for (const step of path) field = field?.child?.(step);
      if (!field || (field === this.#form && field.child)) return true;
      if (!marked.has(field)) marked.set(field, message);
      return false;
    });
    for (const note of this.element.querySelectorAll(".fault")) {
      const field = [...marked.keys()].find(({ element }) => element === note.parentElement);
      update(note, field && marked.get(field));
      const control = note.parentElement?.querySelector(":scope > :is(input, textarea, select)");
      control?.setAttribute("aria-invalid", String(Boolean(field)));
    }
    const topmost = this.element.querySelector(".fault:not(:empty)")?.parentElement;
    const first = [...marked.keys()].find(({ element }) => element === topmost);
    if (focus && first) focusOn(first);
    return unplaced;
  }
}
