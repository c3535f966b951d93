// The whole of a gate at a glance, with a cell for each item. It is one stop for the Tab key.

/** @import { Board } from "./replies.js" */
/** @import { View } from "./view.js" */
import { asProblem, get } from "./api.js";
import { mosaic, mosaicSign, placeUnder } from "./board_mosaic.js";
import { h, update } from "./dom.js";
import { count } from "./format.js";
import { itemAddress, readCell } from "./standing.js";
import { announce } from "./view.js";
import { name } from "./widgets.js";

/** More cells than this, at a size for a finger, would push the list far out of sight. */
const MOST_LINKS = 200;
const POINTER_REST_MS = 120;

/** @param {Board} board */
function hasLinks({ cells }) {
  return cells.length <= MOST_LINKS;
}

/** How this board's picture shows a standing, or with null a flip. @param {Board} board @param {string | null} standing */
export function legendSign(board, standing) {
  if (!hasLinks(board)) return mosaicSign(standing);
  return h("i", { class: "cell", "data-standing": standing ?? false, "data-flipped": standing === null });
}

/** The short number that tells the names apart, if there is one. @param {string[]} names */
function numbersIn(names) {
  const runs = names.map((each) => each.match(/\d+/g) ?? []);
  const columns = (runs.at(-1) ?? []).map((_, at) =>
    runs.map((run) => run[at]?.replace(/^0+(?=.)/, "") ?? ""),
  );
  const tellsApart = (/** @type {string[]} */ numbers) =>
    new Set(numbers).size === names.length && numbers.every((number) => number.length <= 3);
  return columns.find(tellsApart) ?? [];
}

/** @param {Board} board @param {string[]} names @param {number} current */
function cellLinks({ cells, task_or_gate: gate }, names, current) {
  const numbers = numbersIn(names);
  return names.map((item, place) => {
    const { standing, isFlipped, words } = readCell(cells[place]);
    const attributes = {
      class: "cell",
      href: itemAddress(item, gate),
      tabindex: place === current ? "0" : "-1",
      "aria-label": `${item}: ${words}`,
      "data-key": item,
      "data-standing": standing,
      "data-flipped": isFlipped,
    };
    return h("a", attributes, numbers[place] && h("span", { "data-number": numbers[place] }));
  });
}

/** @param {Element} grid */
function columnsOf(grid) {
  return (
    Number(grid.getAttribute("data-columns")) || getComputedStyle(grid).gridTemplateColumns.split(" ").length
  );
}

/** @param {Event} event */
function placeOf(event) {
  const grid = /** @type {Element} */ (event.currentTarget);
  const drawing = grid.querySelector("svg");
  if (drawing) return event instanceof MouseEvent ? placeUnder(event, drawing, columnsOf(grid)) : -1;
  return [...grid.children].findIndex((cell) => cell === event.target);
}

/** Returns what draws the picture, and remembers which cell is pointed at. @param {View} view */
export function pictureDrawer({ root, signal }) {
  /** @type {Board} */
  let board;
  /** @type {{place: number, item?: string} | null} */
  let pointed = null;
  let timer = 0;

  /** A large gate's names are fetched one at a time. @param {number} place */
  async function nameAt(place) {
    if (board.names) return board.names[place];
    const request = { task_or_gate: board.task_or_gate, order: "book", offset: String(place), limit: "1" };
    try {
      return /** @type {Board} */ (await get("/v1/board", request)).items.at(0)?.resource_id;
    } catch (error) {
      announce(asProblem(error).message);
      return undefined;
    }
  }

  function redraw() {
    const figure = root.querySelector(".picture");
    if (figure) update(figure, content());
  }

  /** @param {number} place */
  function pointAt(place) {
    if (place === pointed?.place || !board.cells[place]) return;
    pointed = { place };
    redraw();
    clearTimeout(timer);
    if (board.names) return;
    const asked = pointed;
    timer = setTimeout(async () => {
      asked.item = await nameAt(place);
      redraw();
    }, POINTER_REST_MS);
  }

  /** @param {number} place */
  async function open(place) {
    const item = board.cells[place] && (await nameAt(place));
    if (item && !signal.aborted) location.hash = itemAddress(item, board.task_or_gate);
  }

  /** @param {Event} event */
  function keydown(event) {
    const { key, altKey, metaKey } = /** @type {KeyboardEvent} */ (event);
    const grid = /** @type {Element} */ (event.currentTarget);
    const isMosaic = event.target === grid;
    const from = isMosaic ? (pointed?.place ?? 0) : placeOf(event);
    if (key === "Enter" && isMosaic) open(from);
    /** @type {Record<string, number>} */
    const moves = {
      ArrowLeft: from - 1,
      ArrowRight: from + 1,
      ArrowUp: from - columnsOf(grid),
      ArrowDown: from + columnsOf(grid),
      Home: 0,
      End: board.cells.length - 1,
    };
    if (!(key in moves) || altKey || metaKey) return;
    event.preventDefault();
    if (isMosaic) pointAt(moves[key]);
    else /** @type {HTMLElement | undefined} */ (grid.children[moves[key]])?.focus();
  }

  function content() {
    const { cells, names } = board;
    const place = Math.min(pointed?.place ?? 0, cells.length - 1);
    const item = names?.[place] ?? pointed?.item ?? `Item ${count(place + 1)}`;
    const words = cells ? readCell(cells[place]).words : "";
    const caption = pointed ? [name(item), `: ${words}`] : "Each cell is an item. Choose one to open it.";
    const point = (/** @type {Event} */ event) => pointAt(placeOf(event));
    const shared = { "aria-label": "The items in order", keydown, pointermove: point };

    if (names && hasLinks(board)) {
      const attributes = { ...shared, class: "cells", role: "group", "data-key": "links", focusin: point };
      return [h("div", attributes, cellLinks(board, names, place)), h("figcaption", {}, caption)];
    }
    const { drawing, columns } = mosaic(cells, root.clientWidth, pointed && place);
    const attributes = {
      ...shared,
      class: "mosaic",
      role: "slider",
      tabindex: "0",
      "aria-valuemin": "1",
      "aria-valuemax": String(cells.length),
      "aria-valuenow": String(place + 1),
      "aria-valuetext": `${item}: ${words}`,
      "data-key": "mosaic",
      "data-columns": String(columns),
      click: (/** @type {Event} */ event) => open(placeOf(event)),
    };
    return [h("div", attributes, drawing), h("figcaption", {}, caption)];
  }

  return (/** @type {Board} */ fresh) => {
    board = fresh;
    return h("figure", { class: "picture" }, content());
  };
}
