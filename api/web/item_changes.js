// Shows what differs between two questions: each changed passage, with a little of the text around it.

/** @import { Json } from "./json.js" */
import { differences } from "./diff.js";
import { h } from "./dom.js";
import { count, counted, label } from "./format.js";
import { membersOf } from "./item_text.js";
import { write } from "./json.js";
import { languageOf } from "./language.js";
import { empty, name } from "./widgets.js";

/** How many characters are shown on each side of a change. */
const MARGIN = 100;
const MOST_PASSAGES = 300;

/** The start of a text, up to its paragraph's end, and not ending within a word. @param {string} text */
function opening(text) {
  const near = text.slice(0, MARGIN).split("\n\n")[0];
  if (near.length < MARGIN || near === text) return near.trimEnd();
  return `${near.replace(/\s+\S{0,20}$|\p{Cs}$/u, "")} …`;
}

/** @param {string} text */
function ending(text) {
  const near = text.slice(-MARGIN).split("\n\n").at(-1) ?? "";
  if (near.length < MARGIN || near === text) return near;
  return `… ${near.replace(/^\S{0,20}\s+|^\p{Cs}/u, "")}`;
}

/** @param {string} text */
function breaksIn(text) {
  return text.split("\n").length - 1;
}

/** Changes that are close together share a passage. @param {string} before @param {string} after */
function passagesOf(before, after) {
  const [first, ...changes] = differences(before, after);
  /** @type {{line: number, lead: string, runs: typeof changes}[]} */
  const passages = [];
  let [line, between] = [1 + breaksIn(first.same), first.same];
  for (const run of changes) {
    const last = passages.at(-1);
    if (last && between.length <= 2 * MARGIN && !between.includes("\n\n")) last.runs.push(run);
    else passages.push({ line, lead: flowing(ending(between)), runs: [run] });
    line += breaksIn(run.added + run.same);
    between = run.same;
  }
  return passages;
}

/** Lines that were broken within a sentence would break twice here. @param {string} text */
function flowing(text) {
  return text.replace(/(?<=[\p{Ll},;])\n(?=\S)|(?<!\n)\n(?=\p{Ll})/gu, " ");
}

/** A change of white space alone would not be seen. @param {"del" | "ins"} tag @param {string} text */
function change(tag, text) {
  return text && h(tag, {}, text.trim() ? flowing(text) : text.replaceAll("\n", "¶\n"));
}

/** @param {string} before @param {string} after @param {(line: number) => number | null} lineOf */
function changedPassages(before, after, lineOf) {
  const passages = passagesOf(before, after);
  if (!passages.length) return h("p", { class: "hint" }, "Only where its lines break.");
  const shown = passages.slice(0, MOST_PASSAGES).map(({ line, lead, runs }) => {
    const pieces = runs.map(({ cut, added, same }, index) => [
      change("del", cut),
      change("ins", added),
      flowing(index + 1 < runs.length ? same : opening(same)),
    ]);
    const number = lineOf(line);
    return h(
      "li",
      {},
      number !== null && h("small", {}, `Line ${count(number)}`),
      h("p", { dir: "auto" }, lead, pieces),
    );
  });
  const more = passages.length - shown.length;
  return [
    h("ol", { class: "prose changes", lang: languageOf(after) }, shown),
    more > 0 && h("p", { class: "hint" }, `and ${counted(more, "more changed passage")}`),
  ];
}

/** @param {Json | undefined} value */
function asLines(value) {
  if (value === undefined) return "";
  if (typeof value === "string") return value;
  const isLines = Array.isArray(value) && value.every((each) => typeof each === "string");
  return isLines ? value.map((each) => `${each}\n`).join("") : write(value, "  ");
}

/**
 * @param {Map<string, Json>} before
 * @param {Map<string, Json>} after
 * @param {(member: string, text: string) => (line: number) => number | null} numbering
 */
export function changesBetween(before, after, numbering) {
  /** @param {Map<string, Json>} old @param {Map<string, Json>} fresh @param {boolean} isInput */
  function compare(old, fresh, isInput) {
    const keys = [...new Set([...fresh.keys(), ...old.keys()])].filter((key) => isInput || key !== "input");
    keys.sort((one, other) => Number(other === "text") - Number(one === "text"));
    return keys.flatMap((key) => {
      const [was, is] = [asLines(old.get(key)), asLines(fresh.get(key))];
      if (was === is) return [];
      const title = isInput && key !== "text" ? name(key) : label(key);
      return h(
        "div",
        { class: "member" },
        h("h3", {}, title),
        changedPassages(was, is, isInput ? numbering(key, is) : () => null),
      );
    });
  }
  const parts = [...compare(membersOf(before), membersOf(after), true), ...compare(before, after, false)];
  return parts.length ? parts : empty("Nothing differs.");
}
