// Small parts that several views show.

/** @import { Child } from "./dom.js" */
/** @import { Json } from "./json.js" */
import { path } from "./api.js";
import { h } from "./dom.js";
import { exactTime, relativeTime, withLocalTimes, words } from "./format.js";
import { asText, write } from "./json.js";
import { languageOf } from "./language.js";

/** A user's id, which may run right to left without moving its neighbours. @param {string} id */
export function name(id) {
  return h("bdi", { lang: languageOf(id) || undefined }, id);
}

/**
 * Who answered. A token proves its name, but one typed at a link or a relay could be anybody's.
 * @param {{reviewer?: string | null, attested_by?: string | null}} who
 */
export function person({ reviewer, attested_by }) {
  const title = "This name was typed, and nothing proves it.";
  const isTyped = attested_by === "declared";
  return reviewer
    ? [name(reviewer), isTyped && h("span", { class: "unverified", title }, " (unverified)")]
    : [];
}

/** @param {string} id @param {string} text */
export function handoffLink(id, text = id) {
  return h("a", { href: path`#/handoffs/${id}` }, name(text));
}

/** @param {string} time */
export function when(time) {
  return h("time", { datetime: time, title: exactTime(time) }, relativeTime(time));
}

/** @param {string} time */
export function moment(time) {
  return h("time", { datetime: time }, exactTime(time));
}

/** A state, a health or an effect, in its colour. @param {string} word */
export function badge(word) {
  return h("span", { class: `badge ${word}` }, words(word));
}

/** @param {{verdict: Json, polarity: string}} result */
export function verdictBadge({ verdict, polarity }) {
  const text = verdict === null ? "no verdict" : asText(verdict);
  return h("span", { class: `badge ${polarity}` }, name(text));
}

/**
 * @param {string} text
 * @param {(event: Event) => unknown} click
 * @param {import("./dom.js").Attributes} more
 */
export function button(text, click, more = {}) {
  return h("button", { type: "button", click, "data-key": text, ...more }, text);
}

/** @param {string} title @param {Child[]} content */
export function section(title, ...content) {
  return h("section", { "aria-label": title, "data-key": title }, h("h2", {}, title), content);
}

/** @param {Child[]} content */
export function empty(...content) {
  return h("p", { class: "empty" }, content);
}

/** A message of the server's, with local times, and its `commands` set as code. @param {string} text */
export function message(text) {
  return withLocalTimes(text)
    .split(/`([^`]+)`/)
    .map((piece, index) => (index % 2 ? h("code", {}, piece) : piece));
}

/** Those with no value are left out. @param {[string, Child][]} pairs */
export function facts(pairs) {
  const rows = pairs.map(([term, value]) => value && [h("dt", {}, term), h("dd", {}, value)]);
  return h("dl", { class: "facts" }, rows);
}

/**
 * On a phone, each row becomes a card.
 * @param {string[]} titles
 * @param {{key: string, cells: Child[]}[]} rows
 */
export function table(titles, rows) {
  const head = h(
    "tr",
    {},
    titles.map((title) => (title ? h("th", { scope: "col" }, title) : h("td"))),
  );
  const body = rows.map(({ key, cells }) => {
    const filled = cells.map((cell, index) => h("td", { "data-title": titles[index] }, cell));
    return h("tr", { "data-key": key }, filled);
  });
  return h("table", {}, h("thead", {}, head), h("tbody", {}, body));
}

/**
 * A cursor leads only forward, so the address also keeps those of the pages before, latest first.
 * `options.get("cursor")` is the present page's.
 * @param {string} place
 * @param {URLSearchParams} options
 * @param {string | null} next
 */
export function pager(place, options, next) {
  const trail = options.getAll("cursor");
  /** @param {string} text @param {string[]} cursors */
  const link = (text, cursors) => {
    const search = new URLSearchParams([...options].filter(([key]) => key !== "cursor"));
    for (const cursor of cursors) search.append("cursor", cursor);
    const href = search.size ? `${place}?${search}` : place;
    return h("a", { class: "button", href, "data-key": text }, text);
  };
  const links = [
    trail.length > 1 && link("First page", []),
    trail.length > 0 && link("Previous page", trail.slice(1)),
    next && link("Next page", [next, ...trail]),
  ];
  return links.some(Boolean) && h("nav", { class: "actions pager", "aria-label": "Pages" }, links);
}

/** Beyond this many items or members, one block of JSON is lighter than an outline. */
const MOST_OUTLINED = 500;

/**
 * Any JSON, as an outline.
 * @param {Json} value
 * @returns {HTMLElement}
 */
export function outline(value) {
  const length = value instanceof Map ? value.size : Array.isArray(value) ? value.length : 0;
  if (length > MOST_OUTLINED) return h("pre", {}, write(value, "  "));
  if (value instanceof Map && length) {
    const rows = [...value].map(([key, item]) => [h("dt", {}, name(key)), h("dd", {}, outline(item))]);
    return h("dl", { class: "outline" }, rows);
  }
  if (Array.isArray(value) && length) {
    return h(
      "ol",
      { class: "outline" },
      value.map((item) => h("li", {}, outline(item))),
    );
  }
  if (typeof value !== "string" || !value) return h("code", {}, write(value));
  return h("div", { class: "words", dir: "auto", lang: languageOf(value) }, value);
}
