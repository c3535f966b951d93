// Sets a question's input for long reading, with the line numbers that evidence cites.

/** @import { Json } from "./json.js" */
import { h } from "./dom.js";
import { languageOf } from "./language.js";
import { name, outline } from "./widgets.js";

/** @typedef {{text: string, line: number | null}} Quotation */
/** @typedef {{start: number, end: number, id: string}} Mark A stretch of a text, in code units. */

/** Longer texts are laid out only where they are in sight. */
const MOST_EAGER_LINES = 2000;
const PARAGRAPHS_IN_A_SHEET = 100;
/** Longer ones still are one block, without numbers. */
const MOST_NUMBERED_LINES = 50_000;

/** Whether this is prose that was broken at a fixed column. @param {string[]} lines */
export function isHardWrapped(lines) {
  const written = lines.filter((line) => line.trim());
  const full = written.filter((line) => /^\S.{54,89}$/.test(line));
  const longer = written.filter((line) => line.length > 90);
  const isMostlyFull = 4 * full.length > written.length && full.length > 10 * longer.length;
  return isMostlyFull && !languageOf(written.slice(0, 50).join(""));
}

/**
 * A part of a text, with what `marks` cover of it marked. Where they overlap, they nest.
 * @param {string} part
 * @param {number} offset Where it starts in the text.
 * @param {Mark[]} marks
 */
function marked(part, offset, marks) {
  const limit = offset + part.length;
  const own = marks.filter(({ start, end }) => start < limit && end > offset);
  const inner = own.flatMap(({ start, end }) => [start, end]).filter((cut) => cut > offset && cut < limit);
  const cuts = [...new Set([offset, ...inner, limit])].sort((a, b) => a - b);
  return cuts.slice(1).map((to, index) => {
    const from = cuts[index];
    /** @type {Node} */
    let node = new Text(part.slice(from - offset, to - offset));
    for (const { start, end, id } of own) {
      if (start <= from && to <= end) node = h("mark", { "data-finding": id }, node);
    }
    return node;
  });
}

/**
 * Each line keeps its break, so that a selection is exactly what the text says.
 * @param {string} text
 * @param {(line: number) => number} lineOf
 * @param {Mark[]} marks
 */
function paragraphsOf(text, lineOf, marks) {
  const lines = text.split("\n");
  if (lines.at(-1) === "") lines.pop();
  const isWrapped = isHardWrapped(lines);
  /** @type {HTMLElement[][]} */
  const paragraphs = [];
  let offset = 0;
  lines.forEach((line, index) => {
    const runsOn = isWrapped && lines[index - 1]?.length >= 50 && /^\S/.test(line);
    if (!runsOn) paragraphs.push([]);
    const attributes = { "data-line": String(lineOf(index + 1)), class: !line.trim() && "blank" };
    paragraphs[paragraphs.length - 1].push(h("span", attributes, marked(`${line}\n`, offset, marks)));
    offset += line.length + 1;
  });
  return paragraphs.map((spans) => h("p", { dir: "auto", class: spans.length > 1 && "wrapped" }, spans));
}

/**
 * @param {string} text
 * @param {{lineOf?: (line: number) => number, marks?: Mark[]}} options `lineOf` gives the number to show
 *   for a line of the text, counted from 1.
 */
export function prose(text, { lineOf = (line) => line, marks = [] } = {}) {
  const element = h("div", { class: "prose", lang: languageOf(text) });
  const lineCount = text.split("\n", MOST_NUMBERED_LINES + 1).length;
  if (lineCount > MOST_NUMBERED_LINES) {
    element.append(h("p", {}, marked(text, 0, marks)));
    return element;
  }
  const paragraphs = paragraphsOf(text, lineOf, marks);
  for (let at = 0; at < paragraphs.length; at += PARAGRAPHS_IN_A_SHEET) {
    const sheet = paragraphs.slice(at, at + PARAGRAPHS_IN_A_SHEET);
    element.append(h("div", { class: lineCount > MOST_EAGER_LINES && "lazy" }, sheet));
  }
  return element;
}

/** @param {Json} input */
export function reader(input) {
  if (typeof input === "string") return [prose(input)];
  if (!(input instanceof Map) || !input.size) return [outline(input)];
  const hasText = typeof input.get("text") === "string";
  // The text comes last, as it does for a model. Context that is long is folded, or it would bury the text.
  const members = [...input].sort(([a], [b]) => (hasText ? Number(a === "text") - Number(b === "text") : 0));
  return members.map(([key, value]) => {
    const isProse = typeof value === "string" && (key === "text" || /\n|.{120}/.test(value));
    if (isProse && hasText && key !== "text") {
      return h("details", { class: "member" }, h("summary", {}, "Context: ", name(key)), prose(value));
    }
    const title = !(isProse && input.size === 1) && h("h2", {}, name(key));
    return h("div", { class: "member" }, title, isProse ? prose(value) : outline(value));
  });
}

/**
 * Tells `listener` of each passage that is selected in `container`, and of null when a click there
 * drops it. A move to the form drops nothing, since on a phone it would always come first.
 * @param {HTMLElement} container
 * @param {(quotation: Quotation | null) => void} listener
 * @param {AbortSignal} signal
 */
export function watchSelection(container, listener, signal) {
  function report() {
    const selection = getSelection();
    const range = selection?.rangeCount ? selection.getRangeAt(0).cloneRange() : null;
    if (!range?.intersectsNode(container)) return;
    // A handle that is dragged, or a triple click, easily runs past the text's ends.
    if (!container.contains(range.startContainer)) range.setStart(container, 0);
    if (!container.contains(range.endContainer)) range.setEnd(container, container.childNodes.length);
    const selected = range.toString();
    const text = selected.trim();
    const start = range.startContainer;
    const span = (start instanceof Element ? start : start.parentElement)?.closest("[data-line]");
    const skipped = selected.slice(0, selected.indexOf(text)).split("\n").length - 1;
    const line = span ? Number(span.getAttribute("data-line")) + skipped : null;
    listener(text ? { text, line } : null);
  }
  document.addEventListener("selectionchange", report, { signal });
}
