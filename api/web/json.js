// JSON that keeps what JSON.parse loses: a number's digits, and the order of members such as "2" and "1".

/** @typedef {null | boolean | string | Numeral | Json[] | Map<string, Json>} Json */

/** A number, as it was written. */
export class Numeral {
  /** @param {string} digits */
  constructor(digits) {
    this.digits = digits;
  }

  /** Exact for an integer literal. Compare with < and >, which take both kinds. */
  get value() {
    return /^-?\d+$/.test(this.digits) ? BigInt(this.digits) : Number(this.digits);
  }
}

const SPACE = /[ \t\n\r]*/y;
const WORD = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
// Beyond what the server takes, and well short of the stack's end.
const MAX_DEPTH = 200;

class Parser {
  at = 0;

  /** @param {string} text */
  constructor(text) {
    this.text = text;
  }

  /** @param {string} what */
  mistake(what) {
    const lines = this.text.slice(0, this.at).split("\n");
    const column = lines[lines.length - 1].length + 1;
    return new SyntaxError(`Line ${lines.length}, column ${column}: ${what}.`);
  }

  /** @param {RegExp} pattern */
  match(pattern) {
    pattern.lastIndex = this.at;
    const found = pattern.exec(this.text)?.[0] ?? "";
    this.at += found.length;
    return found;
  }

  /** @param {string} mark */
  takes(mark) {
    this.match(SPACE);
    if (this.text[this.at] !== mark) return false;
    this.at += 1;
    return true;
  }

  /** @returns {string} The string whose opening quote was just taken. */
  string() {
    let end = this.at;
    while (end < this.text.length && this.text[end] !== '"') end += this.text[end] === "\\" ? 2 : 1;
    try {
      const value = JSON.parse(this.text.slice(this.at - 1, end + 1));
      this.at = end + 1;
      return value;
    } catch {
      throw this.mistake("this string is not closed, or has a line break or a bad escape");
    }
  }

  /** @param {number} depth */
  object(depth) {
    /** @type {Map<string, Json>} */
    const members = new Map();
    if (this.takes("}")) return members;
    do {
      if (!this.takes('"')) throw this.mistake("expected a name in double quotes");
      const name = this.string();
      if (members.has(name)) throw this.mistake(`"${name}" is given twice`);
      if (!this.takes(":")) throw this.mistake("expected a colon");
      members.set(name, this.value(depth));
    } while (this.takes(","));
    if (!this.takes("}")) throw this.mistake("expected a comma or }");
    return members;
  }

  /** @param {number} depth */
  array(depth) {
    /** @type {Json[]} */
    const items = [];
    if (this.takes("]")) return items;
    do items.push(this.value(depth));
    while (this.takes(","));
    if (!this.takes("]")) throw this.mistake("expected a comma or ]");
    return items;
  }

  /** @param {number} depth @returns {Json} */
  value(depth) {
    if (depth > MAX_DEPTH) throw this.mistake("this is nested too deeply");
    if (this.takes('"')) return this.string();
    if (this.takes("{")) return this.object(depth + 1);
    if (this.takes("[")) return this.array(depth + 1);
    const word = this.match(WORD);
    if (!word) throw this.mistake("expected a value");
    return /^[tfn]/.test(word) ? JSON.parse(word) : new Numeral(word);
  }
}

/** Throws a SyntaxError that says where. @param {string} text */
export function parse(text) {
  const parser = new Parser(text);
  const value = parser.value(0);
  parser.match(SPACE);
  if (parser.at < text.length) throw parser.mistake("expected the end");
  return value;
}

/** @param {string} text @returns {Json | undefined} */
export function tryParse(text) {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}

/** @param {Json} value @param {string} step One level of indentation. @returns {string} */
export function write(value, step = "", margin = "") {
  if (value instanceof Numeral) return value.digits;
  if (value === null || typeof value !== "object") return JSON.stringify(value);
  const inner = margin + step;
  const colon = step ? ": " : ":";
  const parts = Array.isArray(value)
    ? value.map((item) => write(item, step, inner))
    : [...value].map(([name, item]) => JSON.stringify(name) + colon + write(item, step, inner));
  const body = step && parts.length ? `\n${inner}${parts.join(`,\n${inner}`)}\n${margin}` : parts.join(",");
  return Array.isArray(value) ? `[${body}]` : `{${body}}`;
}

/** A string as it is, and anything else as JSON. @param {Json} value */
export function asText(value) {
  return typeof value === "string" ? value : write(value);
}

/** @param {Json | undefined} value @returns {Map<string, Json>} Empty unless it is an object. */
export function membersOf(value) {
  return value instanceof Map ? value : new Map();
}

/** @param {Json | undefined} value @returns {Json[]} Empty unless it is an array. */
export function itemsOf(value) {
  return Array.isArray(value) ? value : [];
}

/** @param {Json | undefined} a @param {Json | undefined} b @returns {boolean} */
export function same(a, b) {
  if (a instanceof Numeral && b instanceof Numeral) return a.value <= b.value && a.value >= b.value;
  if (a instanceof Map && b instanceof Map) {
    return a.size === b.size && [...a].every(([name, item]) => same(item, b.get(name)));
  }
  if (Array.isArray(a) && Array.isArray(b)) {
    return a.length === b.length && a.every((item, index) => same(item, b[index]));
  }
  return a === b;
}

/** The steps of a JSON Pointer. @param {string} pointer */
export function stepsOf(pointer) {
  const steps = pointer.split("/").slice(1);
  return steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** @param {Json | undefined} value @param {string[]} path @returns {Json | undefined} */
export function valueAt(value, path) {
  let at = value;
  for (const step of path) at = Array.isArray(at) ? at[Number(step)] : membersOf(at).get(step);
  return at;
}
