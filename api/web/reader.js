// Sets a question's input for long reading, with the line numbers that evidence cites.

/** @import { Json } from "./json.js" */
import { h } from "./dom.js";
import { languageOf } from "./language.js";
import { name, outline } from "./widgets.js";

/** @typedef {{text: string, line: number | null}} Quotation */

/** Longer texts are laid out only where they are in sight. */
const MOST_EAGER_LINES = 2000;
const PARAGRAPHS_IN_A_SHEET = 100;
/** Longer ones still are one block, without numbers. */
const MOST_NUMBERED_LINES = 50_000;

/** Whether this is prose that was broken at a fixed column. @param {string[]} lines */
function isHardWrapped(lines) {
  const written = lines.filter((line) => line.trim());
  const full = written.filter((line) => /^\S.{54,89}$/.test(line));
  const longer = written.filter((line) => line.length > 90);
  const isMostlyFull = 4 * full.length > written.length && full.length > 10 * longer.length;
  return isMostlyFull && !languageOf(written.slice(0, 50).join(""));
}

/** Each keeps its line break, so that a selection is exactly what the text says. @param {string} text */
function paragraphsOf(text) {
  const lines = text.split("\n");
  if (lines.at(-1) === "") lines.pop();
  const isWrapped = isHardWrapped(lines);
  /** @type {HTMLElement[][]} */
  const paragraphs = [];
  lines.forEach((line, index) => {
    const runsOn = isWrapped && lines[index - 1]?.length >= 50 && /^\S/.test(line);
    if (!runsOn) paragraphs.push([]);
    const attributes = { "data-line": String(index + 1), class: !line.trim() && "blank" };
    paragraphs[paragraphs.length - 1].push(h("span", attributes, new Text(`${line}\n`)));
  });
  return paragraphs.map((spans) => h("p", { dir: "auto", class: spans.length > 1 && "wrapped" }, spans));
}

/** @param {string} text */
function prose(text) {
  const element = h("div", { class: "prose", lang: languageOf(text) });
  const lineCount = text.split("\n", MOST_NUMBERED_LINES + 1).length;
  if (lineCount > MOST_NUMBERED_LINES) {
    element.append(h("p", {}, new Text(text)));
    return element;
  }
  const paragraphs = paragraphsOf(text);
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
    const range = selection?.rangeCount ? selection.getRangeAt(0) : null;
    if (!range || !container.contains(range.commonAncestorContainer)) return;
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
