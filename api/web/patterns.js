// Says in words what a contract's pattern asks for, if it is simple enough to be said.

/** @typedef {[one: string, many: string]} Noun */

/** @type {Record<string, Noun | undefined>} */
const KINDS = {
  ".": ["character", "characters"],
  "\\d": ["digit", "digits"],
  "0-9": ["digit", "digits"],
  "a-z": ["small letter (a–z)", "small letters (a–z)"],
  "A-Z": ["capital letter (A–Z)", "capital letters (A–Z)"],
  "a-zA-Z": ["letter (A–Z)", "letters (A–Z)"],
  "A-Za-z": ["letter (A–Z)", "letters (A–Z)"],
  "\\w": ["letter, digit or “_”", "letters, digits or “_”"],
  "\\s": ["space", "spaces"],
  " ": ["space", "spaces"],
  "\\n": ["line break", "line breaks"],
  "\\S": ["character other than a space", "characters other than spaces"],
};

/** A group without groups, a class or a character, and then how often it comes. */
const TERM =
  /(\((?:\?:)?(?!\?)(?:\\.|[^()\\])*\)|\[(?:\\.|[^[\]\\])+\]|\\.|[^()[\]{}|^$*+?\\])([*+?]|\{\d+,?\d*\})?\??/guy;
const CLASS_MEMBER = /a-zA-Z|A-Za-z|[^\\]-[^\\]|\\.|./gu;
const BRANCH = /(?:\\.|\[(?:\\.|[^\]\\])+\]|[^|\\])+/gu;
const LITERAL = /^(?:\\[^\w]|[^\\.[(])$/u;

class TooHard extends Error {}

/** @param {string} member @returns {Noun} */
function nounOf(member) {
  const known = KINDS[member];
  if (known) return known;
  const [from, dash, to] = member;
  if (dash === "-" && to) return [`character from ${from} to ${to}`, `characters from ${from} to ${to}`];
  if (!LITERAL.test(member)) throw new TooHard();
  const text = `“${member.replace(/^\\/, "")}”`;
  return [text, text];
}

/** @param {string} atom A class, or one character. @returns {Noun} */
function classOf(atom) {
  if (!atom.startsWith("[")) return nounOf(atom);
  const isNegated = atom[1] === "^";
  const members = atom.slice(isNegated ? 2 : 1, -1).match(CLASS_MEMBER) ?? [];
  const nouns = members.map((member) => nounOf(member.replace(/^[.[(]$/, "\\$&")));
  const [one, many] = [0, 1].map((number) => nouns.map((noun) => noun[number]).join(" or "));
  return isNegated ? [`character other than ${many}`, `characters other than ${many}`] : [one, many];
}

/** @param {string} quantifier */
function amountOf(quantifier) {
  const [, least, comma, most] = /^\{(\d+)(,?)(\d*)/.exec(quantifier) ?? [];
  if (!least) return quantifier === "+" ? "one or more" : "any number of";
  return !comma ? least : most ? `${least} to ${most}` : `${least} or more`;
}

/** @param {string} atom @param {string} quantifier @returns {string} */
function termInWords(atom, quantifier = "") {
  const isOnce = ["", "?", "{1}"].includes(quantifier);
  const perhaps = quantifier === "?" ? "perhaps " : "";
  if (atom.startsWith("(")) {
    const inner = atom.replace(/^\((\?:)?|\)$/g, "");
    const branches = inner.match(BRANCH) ?? [];
    if (branches.join("|") !== inner) throw new TooHard();
    const words = branches.map(sequenceInWords).join(" or ");
    const whole = words.includes(", then") ? `(${words})` : words;
    return isOnce ? perhaps + whole : `${whole} ${amountOf(quantifier)} times`;
  }
  if (atom === "." && quantifier === "*") return "anything";
  const [one, many] = classOf(atom);
  if (isOnce) return perhaps + (one.startsWith("“") ? one : `a ${one}`);
  return `${amountOf(quantifier)} ${many}`;
}

/** @param {string} source */
function sequenceInWords(source) {
  const terms = [...source.matchAll(TERM)];
  if (!source || terms.map(([term]) => term).join("") !== source) throw new TooHard();
  /** @type {string[]} */
  const parts = [];
  let run = "";
  for (const [, atom, quantifier] of terms) {
    const isLiteral = !quantifier && LITERAL.test(atom) && (atom !== " " || run !== "");
    if (isLiteral && run) parts.pop();
    run = isLiteral ? run + atom.replace(/^\\/, "") : "";
    parts.push(run ? `“${run}”` : termInWords(atom, quantifier));
  }
  return parts.join(", then ");
}

/** What a text has to do to match, as in "must start with a digit". @param {string} pattern */
export function patternDemand(pattern) {
  const [, start, body, end] = /^(\^?)((?:\\.|[^\\])*?)(\$?)$/su.exec(pattern) ?? ["", "", "", ""];
  const verb = start ? (end ? "be" : "start with") : end ? "end with" : "contain";
  try {
    return `must ${verb} ${sequenceInWords(body)}`;
  } catch (error) {
    if (error instanceof TooHard) return `must match the regular expression ${pattern}`;
    throw error;
  }
}
