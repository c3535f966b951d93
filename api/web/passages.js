// Finds a passage to quote from a few of its words, for those who cannot or would rather not select it.

/** @import { Quotation } from "./reader.js" */
/** @import { QuoteFinder, Stretch } from "./quotes.js" */
import { ask } from "./dialog.js";
import { fill, h, newId, update } from "./dom.js";
import { counted } from "./format.js";
import { isComposing } from "./ime.js";
import { languageOf } from "./language.js";
import { isHardWrapped } from "./reader.js";
import { name } from "./widgets.js";

/** @typedef {{member: string, text: string, finder: QuoteFinder}} Source One string of the input. */

const MOST_LISTED = 20;
/** How far from the words a sentence's ends are sought. */
const REACH = 600;
const SENTENCE_END =
  /(?<!\b(?:Mrs?|Ms|Dr|St))[.!?]+["'”’»)\]_*]*(?=\s+[^\s\p{Ll}])|[。！？]+[”’」』]*|\n(?=\s)/gu;

/** The whole sentences around a stretch. @param {string} text @param {Stretch} stretch @param {boolean} isWrapped */
function sentencesAround(text, [start, end], isWrapped) {
  const from = Math.max(0, start - REACH);
  const near = text.slice(from, end + REACH);
  const ending = isWrapped ? SENTENCE_END : new RegExp(`${SENTENCE_END.source}|\\n`, "gu");
  const cuts = [...near.matchAll(ending)].map((found) => from + found.index + found[0].length);
  if (from === 0) cuts.unshift(0);
  if (from + near.length === text.length) cuts.push(text.length);
  const first = cuts.findLast((cut) => cut <= start) ?? start;
  const whole = text.slice(first, cuts.find((cut) => cut >= end) ?? end);
  return { start: first + whole.length - whole.trimStart().length, words: whole.trim() };
}

/** @param {Source[]} sources @param {string} sought */
function* passagesWith(sources, sought) {
  for (const { member, text, finder } of sources) {
    let isWrapped;
    let listed = -1;
    for (const stretches of finder.findAll(sought)) {
      /** @type {Stretch} */
      const match = [stretches[0][0], stretches[stretches.length - 1][1]];
      isWrapped ??= isHardWrapped(text.split("\n"));
      const { start, words } = sentencesAround(text, match, isWrapped);
      if (start === listed) continue;
      listed = start;
      const line = text.slice(0, start).split("\n").length;
      const [from, to] = match.map((at) => at - start);
      const shown = [words.slice(0, from), h("mark", {}, words.slice(from, to)), words.slice(to)];
      yield {
        member,
        shown,
        quotation: { text: isWrapped ? words.replace(/(?<=\S)\n(?=\S)/g, " ") : words, line },
      };
    }
  }
}

/**
 * Opens a dialog, and gives the passage that was chosen in it.
 * @param {Source[]} sources
 * @returns {Promise<Quotation | null>}
 */
export async function findPassage(sources) {
  /** @type {Quotation | null} */
  let chosen = null;
  const hint = h(
    "p",
    { class: "hint", id: newId() },
    "For a longer passage, put ... between its first words and its last.",
  );
  const input = h("input", {
    id: newId(),
    dir: "auto",
    autocomplete: "off",
    "aria-describedby": hint.id,
    input: search,
  });
  const count = h("p", { class: "hint", role: "status" });
  const list = h("ul");

  function search() {
    const rows = [];
    for (const { member, shown, quotation } of passagesWith(sources, input.value)) {
      const click = () => {
        chosen = quotation;
        input.closest("dialog")?.close();
      };
      const place = member === "text" ? `Line ${quotation.line}` : [name(member), `, line ${quotation.line}`];
      const words = h("span", { dir: "auto", lang: languageOf(quotation.text) }, shown);
      rows.push(h("li", {}, h("button", { type: "button", click }, h("small", {}, place), " ", words)));
      if (rows.length > MOST_LISTED) break;
    }
    fill(list, rows.slice(0, MOST_LISTED));
    const found =
      rows.length > MOST_LISTED ? `The first ${MOST_LISTED} passages` : counted(rows.length, "passage");
    update(
      count,
      input.value.trim() &&
        (rows.length ? `${found}. Choose one to quote.` : "These words are not in the text."),
    );
  }

  const label = h("label", { for: input.id }, "A few of its words");
  const content = h(
    "div",
    { class: "passages" },
    h("div", { class: "field" }, label, hint, input),
    count,
    list,
  );
  content.addEventListener("keydown", (event) => {
    const stops = [input, ...list.querySelectorAll("button")];
    const at = stops.findIndex((stop) => stop === event.target);
    const isTaking = event.key === "Enter" && at === 0;
    if (isComposing(event) || !(isTaking || event.key === "ArrowDown" || event.key === "ArrowUp")) return;
    event.preventDefault();
    if (isTaking && stops.length === 2) stops[1].click();
    else stops[event.key === "ArrowUp" ? at - 1 : at + 1]?.focus();
  });
  await ask("Find a passage to quote", content, {});
  return chosen;
}
