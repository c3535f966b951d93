// Holds an answer while it is written, as a form or as JSON, and marks its faults.

/** @import { Fault } from "./check.js" */
/** @import { Field } from "./form.js" */
/** @import { Json } from "./json.js" */
import { check } from "./check.js";
import { fill, h } from "./dom.js";
import { focusOn, makeForm } from "./form.js";
import { asText, itemsOf, membersOf, parse, same, tryParse, write } from "./json.js";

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

/** @param {Field} form */
function valueOf(form) {
  const given = form.read();
  return given === undefined ? form.blank : given;
}

export class Editor {
  element = h("div");
  hasForm = false;
  /** Null while the answer is written as JSON. @type {Field | null} */
  #form = null;
  #raw = h("textarea", { id: "raw", class: "code", rows: "10", spellcheck: "false", autocapitalize: "off" });
  #contract;
  #quotation;

  /**
   * @param {Json} contract
   * @param {() => import("./reader.js").Quotation | null} quotation
   * @param {Draft | null} draft
   */
  constructor(contract, quotation, draft) {
    this.#contract = contract;
    this.#quotation = quotation;
    this.load(draft);
  }

  /** @returns {Draft} */
  get draft() {
    return { text: this.text, isRaw: this.isRaw };
  }

  /** @param {Draft | null} draft */
  load(draft) {
    const form = makeForm(this.#contract, draft ? tryParse(draft.text) : undefined, this.#quotation);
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
    const form = makeForm(this.#contract, output, this.#quotation);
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

  /** The answer, and how it departs from the contract. */
  read() {
    const { output, faults } = this.#parse();
    return { output, faults: output === undefined ? faults : check(this.#contract, output) };
  }

  /** Shows each fault beside its field, and returns those that have none. @param {Fault[]} faults */
  mark(faults, { focus = false } = {}) {
    /** @type {Map<Field, string>} */
    const marked = new Map();
    const unplaced = faults.filter(({ path, message }) => {
      let field = this.#form ?? undefined;
      for (const step of path) field = field?.child?.(step);
      if (!field || field === this.#form) return true;
      if (!marked.has(field)) marked.set(field, message);
      return false;
    });
    for (const note of this.element.querySelectorAll(".fault")) {
      const field = [...marked.keys()].find(({ element }) => element === note.parentElement);
      fill(note, field && marked.get(field));
      note.previousElementSibling?.setAttribute("aria-invalid", String(Boolean(field)));
    }
    const topmost = this.element.querySelector(".fault:not(:empty)")?.parentElement;
    const first = [...marked.keys()].find(({ element }) => element === topmost);
    if (focus && first) focusOn(first);
    return unplaced;
  }
}
