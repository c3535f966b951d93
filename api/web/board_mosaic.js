// The picture of a large gate. All the cells of one standing are one path, so its nodes are few.

import { STANDINGS } from "./standing.js";

/** A cell is this many units wide, with its gap. */
const UNITS = 10;
/** In pixels. The picture is this high unless that makes its cells too small or too large. */
const HEIGHT = 280;
const LEAST_SIDE = 3;
const GREATEST_SIDE = 22;

/**
 * Each standing has a shape of its own, drawn from its cell's corner.
 * @type {Record<string, string>}
 */
const SHAPES = {
  reject: "h10v10h-10z",
  flagged: "m5 0l5 10h-10z",
  failed: "m5 0l5 5l-5 5l-5-5z",
  waiting: "m3 3h4v4h-4z",
  unasked: "m4 1h2v8h-2z",
  neutral: "m1 4h8v2h-8z",
  pass: "m1 1h8v8h-8z",
};
const FLIP = "m3 0h7v7z";

/** @param {string} tag @param {Record<string, string>} attributes @param {Element[]} children */
function svg(tag, attributes, children = []) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

/** @param {string} cells @param {number} width In pixels. @param {number | null} pointed */
export function mosaic(cells, width, pointed) {
  const side = Math.min(Math.max(Math.sqrt((width * HEIGHT) / cells.length), LEAST_SIDE), GREATEST_SIDE);
  const columns = Math.max(1, Math.floor(width / side));
  const corner = (/** @type {number} */ place) =>
    `M${(place % columns) * UNITS} ${Math.floor(place / columns) * UNITS}`;
  /** @param {RegExp} letters @param {string} shape */
  const outline = (letters, shape) =>
    Array.from(cells.matchAll(letters), ({ index }) => corner(index) + shape).join("");

  const paths = Object.entries(STANDINGS).map(([standing, { letter }]) =>
    svg("path", { "data-standing": standing, d: outline(new RegExp(letter, "gi"), SHAPES[standing]) }),
  );
  const viewBox = `0 0 ${columns * UNITS} ${Math.ceil(cells.length / columns) * UNITS}`;
  const drawing = svg("svg", { viewBox, "aria-hidden": "true" }, [
    ...paths,
    svg("path", { class: "flips", d: outline(/[A-Z]/g, FLIP) }),
    svg("path", { class: "pointed", d: pointed === null ? "" : `${corner(pointed)}m-2-2h14v14h-14z` }),
  ]);
  return { drawing, columns };
}

/** One cell of a standing, or with null the mark of a flip. @param {string | null} standing */
export function mosaicSign(standing) {
  const path = svg(
    "path",
    standing ? { "data-standing": standing, d: `M0 0${SHAPES[standing]}` } : { d: `M0 0${FLIP}` },
  );
  return svg("svg", { viewBox: `0 0 ${UNITS} ${UNITS}`, "aria-hidden": "true" }, [path]);
}

/** @param {MouseEvent} event @param {Element} drawing @param {number} columns */
export function placeUnder({ clientX, clientY }, drawing, columns) {
  const { left, top, width } = drawing.getBoundingClientRect();
  const [column, row] = [clientX - left, clientY - top].map((at) => Math.floor((at * columns) / width));
  return column >= 0 && column < columns ? row * columns + column : -1;
}
