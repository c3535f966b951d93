// An item's text and its context, numbered as in the user's own files, with the findings marked in place.

/** @import { Json } from "./json.js" */
/** @import { Item, Place, Quoted } from "./replies.js" */
import { fill, h } from "./dom.js";
import { QuoteFinder } from "./quotes.js";
import { prose } from "./reader.js";
import { quoted } from "./standing.js";
import { name, outline, section } from "./widgets.js";

/**
 * One string of the input.
 * @typedef {object} Passage
 * @property {string} member
 * @property {string} text
 * @property {Element} holder
 * @property {boolean} isWhole Whether it is all of its member, and so has lines of its own.
 * @property {import("./reader.js").Mark[]} marks
 * @property {QuoteFinder} [finder]
 */

/** @typedef {ReturnType<typeof sourceOf>} Source */

/** @param {Map<string, Json>} question @returns {Map<string, Json>} */
export function membersOf(question) {
  const input = question.get("input") ?? "";
  return input instanceof Map ? input : new Map([["text", input]]);
}

/** Each pair says that from this line of the text on, the file's lines count on from that one. @param {number} line @param {number[]} pairs */
function lineInFile(line, pairs) {
  let [low, high] = [0, pairs.length / 2];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (pairs[2 * middle] <= line) low = middle + 1;
    else high = middle;
  }
  return low ? pairs[2 * low - 1] + line - pairs[2 * low - 2] : line;
}

/**
 * Where the members of an input come from.
 * @param {Item | undefined} item
 * @param {boolean} isLocated Only the present version's place in its file is known.
 */
export function sourceOf(item, isLocated) {
  const places = new Map(Object.entries(item?.places ?? {}));
  const row = places.get("text")?.row;
  if (item?.source && !places.has("text")) places.set("text", { file: item.file });
  const isCell = (/** @type {string} */ member) =>
    row !== undefined && (member === "text" || !places.has(member));
  /** @param {string} member @returns {Place | undefined} */
  const placeOf = (member) => (isLocated ? places.get(isCell(member) ? "text" : member) : undefined);

  /** @param {string} member @param {string} text @returns {(line: number) => number} */
  function numbering(member, text) {
    const place = placeOf(member);
    if (!place) return (line) => line;
    const blanks = /^\s*/.exec(text)?.[0].match(/\n/g)?.length ?? 0;
    return (line) => place.row ?? lineInFile(line - blanks, place.lines ?? []);
  }
  return { isCell, placeOf, numbering };
}

/** @param {string} member @param {Json} value @returns {{element: HTMLElement, passages: Passage[]}} */
function setOut(member, value) {
  const isWhole = typeof value === "string";
  const element = h("div", {}, !isWhole && outline(value));
  const holders = isWhole ? [element] : [...element.querySelectorAll(".words, pre")];
  const passages = holders.map((holder) => ({
    member,
    holder,
    isWhole,
    text: isWhole ? value : (holder.textContent ?? ""),
    marks: [],
  }));
  return { element, passages };
}

/** @param {string} quote @param {Passage} passage */
function rangesOf(quote, passage) {
  passage.finder ??= new QuoteFinder(passage.text);
  const ranges = passage.finder.find(quote);
  if (ranges?.length) return ranges;
  // The finder passes over punctuation, which may be all that a judge objects to.
  const start = quote.trim() ? passage.text.indexOf(quote) : -1;
  return start < 0 ? [] : [[start, start + quote.length]];
}

/**
 * Adds its marks to the first passage that has the quote, and says where that is.
 * @param {string} quote
 * @param {string} id
 * @param {Passage[]} passages
 * @param {Source} source
 */
function locate(quote, id, passages, source) {
  for (const passage of passages) {
    const { member, text, isWhole, marks } = passage;
    const ranges = rangesOf(quote, passage);
    if (!ranges.length) continue;
    marks.push(...ranges.map(([start, end]) => ({ start, end, id })));
    const line = source.numbering(member, text)(text.slice(0, ranges[0][0]).split("\n").length);
    const place = source.placeOf(member);
    if (place && (isWhole || place.row)) return `${place.file}:${line}`;
    if (!isWhole || source.isCell(member)) return member;
    return member === "text" ? `Line ${line}` : `${member}, line ${line}`;
  }
  return null;
}

/** @param {ParentNode} root @param {string} id */
function marksOf(root, id) {
  return [...root.querySelectorAll(`mark[data-finding="${CSS.escape(id)}"]`)];
}

/** Brings a finding's mark into sight. @param {HTMLElement} root @param {string} id */
export function revealFinding(root, id) {
  const marks = marksOf(root, id);
  const [first] = marks;
  if (!(first instanceof HTMLElement)) return;
  for (const mark of root.querySelectorAll("mark.chosen")) mark.classList.remove("chosen");
  for (const mark of marks) mark.classList.add("chosen");
  first.closest("details")?.setAttribute("open", "");
  first.tabIndex = -1;
  first.focus({ preventScroll: true });
  first.scrollIntoView({ block: "center" });
}

/** Sets each fault below the paragraph that has it. @param {Passage} passage @param {Quoted[]} findings */
function addFaults({ holder, marks }, findings) {
  for (const id of [...new Set(marks.map((mark) => mark.id))].reverse()) {
    const { fault } = findings[Number(id) - 1];
    const note = h(
      "div",
      { class: "fault-note", role: "note" },
      h("strong", {}, id),
      " ",
      name(fault ?? "Quoted by the judge."),
    );
    const last = marksOf(holder, id).at(-1);
    last?.classList.add("numbered");
    last?.closest("p")?.after(note);
  }
}

/** @param {Quoted} finding @param {string | null} where @param {() => void} click */
function findingRow({ quote, fault }, where, click) {
  const place = where
    ? h("button", { type: "button", class: "quiet", click }, name(where))
    : h("span", { class: "unfound" }, "This quote is not in the text.");
  return h("li", {}, place, quoted(quote), fault && h("span", {}, name(fault)));
}

/**
 * @param {Map<string, Json>} question
 * @param {Quoted[]} findings
 * @param {Source} source
 * @param {(id: string) => void} reveal
 */
export function markedText(question, findings, source, reveal) {
  const members = membersOf(question);
  const isOwn = (/** @type {string} */ member) =>
    member === "text" || source.isCell(member) || (!members.has("text") && !source.placeOf(member));
  const parts = [...members].map(([member, value]) => ({ member, ...setOut(member, value) }));
  const [own, context] = [true, false].map((wanted) =>
    parts.filter(({ member }) => isOwn(member) === wanted),
  );
  const passages = [...own, ...context].flatMap((part) => part.passages);

  const rows = findings.map((finding, index) => {
    const id = String(index + 1);
    return findingRow(finding, locate(finding.quote, id, passages, source), () => reveal(id));
  });
  for (const passage of passages) {
    const { member, text, holder, isWhole, marks } = passage;
    if (!isWhole && !marks.length) continue;
    fill(holder, prose(text, { lineOf: source.numbering(member, text), marks }));
    holder.classList.toggle(
      "unnumbered",
      !isWhole || source.isCell(member) || source.placeOf(member)?.row !== undefined,
    );
    addFaults(passage, findings);
  }

  const folds = context.map(({ member, element }) => {
    const file = source.placeOf(member)?.file;
    return h(
      "details",
      {},
      h("summary", {}, name(member), file && [" ", h("small", {}, name(file))]),
      element,
    );
  });
  const rubric = question.get("rubric");
  if (rubric) folds.push(h("details", {}, h("summary", {}, "The rubric"), outline(rubric)));
  return {
    text: own.map(({ member, element }) =>
      h(
        "div",
        { class: "member" },
        (own.length > 1 || member !== "text") && h("h3", {}, name(member)),
        element,
      ),
    ),
    findings: rows.length > 0 && section("Findings", h("ol", { class: "findings" }, rows)),
    context: folds.length > 0 && section("Context", folds),
  };
}
