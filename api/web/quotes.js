// Finds quotes in a text, by the server's rule in rules/answers/quotes.cpp. The two must agree.

/** @import { Json } from "./json.js" */
import { itemsOf, stepsOf } from "./json.js";

/** @typedef {[start: number, end: number]} Stretch */

/** A character, and what normalisation may join to it: marks, Hangul's letters and half-width voicing. */
const CLUSTER = /[^](?:[\p{M}\p{DI}]|[\u1160-\u11ff\u3131-\u318e\uff9e-\uffdc])*/gu;
/** What a typesetter, an editor or Markdown may change. */
const DROPPED = /[\t-\r\x85\p{Z}\p{Pd}−─━\p{Pi}\p{Pf}"'`\u02bc„‚「」『』〝〞_*]/gu;
/** A full stop, or else an ellipsis. */
const DOTS = /(?:\.|\[\.{3}\]|\(\.{3}\))+/g;
/** A quote often takes the punctuation of the sentence that it is set in. */
const LOOSE_ENDS = /^[.,;:]+|(?<![.,;:])[.,;:]+$/g;
/** Sorting a longer run of marks takes quadratic time, and no script has one. */
const PILE = /(\p{M}{30})\p{M}+/gu;

/** Unicode's case folding, which JavaScript lacks. It keeps the dotless i apart. @param {string} text */
function caseless(text) {
  return text.replace(/[^ı]/gu, (point) => point.toLowerCase().toUpperCase().toLowerCase());
}

/** @param {string} cluster */
function folded(cluster) {
  const points = [...cluster.replace(/\p{DI}/gu, "").replace(PILE, "$1")];
  const spelt = points.map((point) => caseless(point.normalize("NFKD"))).join("");
  return spelt.normalize("NFKC").replace(DROPPED, "").replaceAll("。", ".").replaceAll("⋯", "...");
}

/** What counts of a text, and where in it the cluster behind each code unit starts. @param {string} text */
function squeezed(text) {
  /** @type {Map<string, string>} */
  const known = new Map();
  /** @type {number[]} */
  const starts = [];
  const letters = text.replace(CLUSTER, (cluster, start) => {
    let kept = known.get(cluster);
    if (kept === undefined) known.set(cluster, (kept = folded(cluster)));
    for (let unit = 0; unit < kept.length; unit += 1) starts.push(start);
    return kept;
  });
  return { letters, starts };
}

/** The stretches between its ellipses. @param {string} quote */
function piecesOf(quote) {
  const parted = squeezed(quote).letters.replace(DOTS, (dots) => (dots === "." ? dots : " "));
  return parted.split(" ").flatMap((piece) => piece.replace(LOOSE_ENDS, "") || []);
}

/** As `squeezed`, and without its ellipses. @param {string} text */
function searchable(text) {
  const { letters, starts } = squeezed(text);
  const kept = letters.replace(DOTS, (dots, at) => {
    if (dots === ".") return dots;
    starts.fill(-1, at, at + dots.length);
    return "";
  });
  return { letters: kept, starts: starts.filter((start) => start >= 0) };
}

/** A text that is made ready once, when it is first searched, for any number of quotes. */
export class QuoteFinder {
  #text;
  /** @type {ReturnType<typeof searchable> | undefined} */
  #ready;

  /** @param {string} text */
  constructor(text) {
    this.#text = text;
  }

  /** @param {number} start */
  #endOfCluster(start) {
    const cluster = new RegExp(CLUSTER, "uy");
    cluster.lastIndex = start;
    cluster.test(this.#text);
    return cluster.lastIndex;
  }

  /** Each place where it stands, in order. @param {string} quote @returns {Generator<Stretch[], void>} */
  *findAll(quote) {
    const pieces = piecesOf(quote);
    const { letters, starts } = (this.#ready ??= searchable(this.#text));
    for (let from = 0; pieces.length;) {
      /** @type {Stretch[]} */
      const found = [];
      for (const piece of pieces) {
        const at = letters.indexOf(piece, from);
        if (at < 0) return;
        from = at + piece.length;
        found.push([starts[at], this.#endOfCluster(starts[from - 1])]);
      }
      yield found;
    }
  }

  /**
   * Where it first stands: a stretch for each part between its ellipses. Null if it is not there, and empty
   * for a quote of mere punctuation, which any text has.
   * @param {string} quote
   * @returns {Stretch[] | null}
   */
  find(quote) {
    const [found] = this.findAll(quote);
    if (!found) return piecesOf(quote).length ? null : [];
    // Copied letter for letter, it keeps the punctuation at its ends.
    const exact = quote.trim();
    const start = this.#text.lastIndexOf(exact, found[0][0]);
    const end = start + exact.length;
    return start >= 0 && end >= found[found.length - 1][1] ? [[start, end]] : found;
  }
}

/** @typedef {{path: string[], words: Json, holder: Map<string, Json> | null}} Quote */

/** @param {Quote} at @param {string[]} steps @returns {Quote[]} */
function follow(at, steps) {
  const { path, words, holder } = at;
  if (!steps.length && !Array.isArray(words)) return words === null ? [] : [at];
  const [step = "*", ...rest] = steps;
  const children = words instanceof Map ? [...words] : [...itemsOf(words).entries()];
  return children.flatMap(([name, child]) => {
    if (step !== "*" && step !== String(name)) return [];
    const owner = words instanceof Map ? words : holder;
    return follow({ path: [...path, String(name)], words: child, holder: owner }, rest);
  });
}

/**
 * What `pointers` lead to, each with the object that it is a member of. A list there is a list of quotes.
 * @param {Json} output
 * @param {string[]} pointers
 */
export function quotesIn(output, pointers) {
  return pointers.flatMap((pointer) => follow({ path: [], words: output, holder: null }, stepsOf(pointer)));
}
