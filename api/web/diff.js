// What differs between two texts: first by lines, and then by words, or in Chinese by characters.

/** @typedef {[from: number, to: number]} Span */

const LINES = /[^\n]*\n|[^\n]+/g;
const WORDS =
  /\s+|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]\p{M}*|(?:(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}])[\p{L}\p{N}\p{M}]){1,40}|./gsu;
/** Each level takes about linear time, so this bounds the whole. */
const DEEPEST = 12;
/** So short a match between two changes is chance, and would only chop them up. */
const LONGEST_CHANCE = 2;

/** @param {string[]} keys @param {Span} span */
function placesIn(keys, [from, to]) {
  /** @type {Map<string, number[]>} */
  const places = new Map();
  for (let at = from; at < to; at += 1) {
    const known = places.get(keys[at]);
    if (known) known.push(at);
    else places.set(keys[at], [at]);
  }
  return places;
}

/** The most pairs that keep their order on both sides. @param {number[][]} pairs In order of their firsts. */
function longestRising(pairs) {
  /** @typedef {{pair: number[], before: Chain | undefined}} Chain */
  /** @type {Chain[]} */
  const ends = [];
  for (const pair of pairs) {
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (ends[middle].pair[1] < pair[1]) low = middle + 1;
      else high = middle;
    }
    ends[low] = { pair, before: ends[low - 1] };
  }
  const rising = [];
  for (let link = ends.at(-1); link; link = link.before) rising.push(link.pair);
  return rising.reverse();
}

/**
 * Patience diff: it pins the tokens that occur equally often on both sides, and then looks between the pins.
 * Unlike a shortest edit, it takes no longer when much has changed.
 * @param {string[]} old
 * @param {string[]} fresh
 * @returns {number[][]} The places of each token that is kept, in order.
 */
function matches(old, fresh) {
  /** @type {number[][]} */
  const kept = [];
  /** @param {Span} oldSpan @param {Span} freshSpan @param {number} depth */
  function search([a, aEnd], [b, bEnd], depth) {
    while (a < aEnd && b < bEnd && old[a] === fresh[b]) kept.push([a++, b++]);
    const end = aEnd;
    while (a < aEnd && b < bEnd && old[aEnd - 1] === fresh[bEnd - 1]) [aEnd, bEnd] = [aEnd - 1, bEnd - 1];
    if (a < aEnd && b < bEnd && depth < DEEPEST) {
      const theirs = placesIn(fresh, [b, bEnd]);
      const even = [...placesIn(old, [a, aEnd])].filter(
        ([key, places]) => key.trim() && theirs.get(key)?.length === places.length,
      );
      const rarest = even.reduce((least, [, places]) => Math.min(least, places.length), Infinity);
      const pairs = even
        .filter(([, places]) => places.length === rarest)
        .flatMap(([key, places]) => places.map((at, index) => [at, theirs.get(key)?.[index] ?? 0]));
      for (const [x, y] of longestRising(pairs.sort((one, other) => one[0] - other[0]))) {
        search([a, x], [b, y], depth + 1);
        kept.push([x, y]);
        [a, b] = [x + 1, y + 1];
      }
      if (pairs.length) search([a, aEnd], [b, bEnd], depth + 1);
    }
    while (aEnd < end) kept.push([aEnd++, bEnd++]);
  }
  search([0, old.length], [0, fresh.length], 0);
  return kept;
}

/**
 * Both texts as runs of what is the same, each after what was cut and added before it.
 * @param {string} before
 * @param {string} after
 * @param {RegExp} token
 */
function runsOf(before, after, token) {
  const [old, fresh] = [before, after].map((text) => text.match(token) ?? []);
  // A paragraph that is only wrapped anew has not changed.
  const [oldKeys, freshKeys] = [old, fresh].map((tokens) =>
    tokens.map((each) => (each === "\n" ? " " : each)),
  );
  const runs = [{ cut: "", added: "", same: "" }];
  let [a, b] = [0, 0];
  for (const [x, y] of [...matches(oldKeys, freshKeys), [old.length, fresh.length]]) {
    if (x > a || y > b)
      runs.push({ cut: old.slice(a, x).join(""), added: fresh.slice(b, y).join(""), same: "" });
    runs[runs.length - 1].same += fresh[y] ?? "";
    [a, b] = [x + 1, y + 1];
  }
  return runs;
}

/** The first run has no change, and each later one has. @param {string} before @param {string} after */
export function differences(before, after) {
  const runs = [{ cut: "", added: "", same: "" }];
  for (const lines of runsOf(before, after, LINES)) {
    for (const run of [...runsOf(lines.cut, lines.added, WORDS), { cut: "", added: "", same: lines.same }]) {
      const last = runs[runs.length - 1];
      if (!run.cut && !run.added) last.same += run.same;
      else if (runs.length === 1 || last.same.length > LONGEST_CHANCE) runs.push(run);
      else {
        last.cut += last.same + run.cut;
        last.added += last.same + run.added;
        last.same = run.same;
      }
    }
  }
  return runs;
}
