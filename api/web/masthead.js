// The bar at the top: the sections, the places within one, and who is signed in.

/** @import { Child } from "./dom.js" */
/** @import { Place, Section } from "./places.js" */
import { h, part, update } from "./dom.js";

/** @param {Child} sections @param {Child} corner @param {Child} places */
function draw(sections, corner, places) {
  const brand = h("span", { class: "brand" }, h("img", { src: "/web/icon.svg", alt: "" }), "bailiff");
  update(
    part("masthead"),
    h("div", { class: "bar" }, brand, sections, corner && h("div", { class: "caller" }, corner)),
    places,
  );
}

/** For a screen from which no view can be reached. @param {Child} corner */
export function showBareMasthead(corner = null) {
  draw(null, corner, null);
}

/** @param {Section[]} sections @param {Place | undefined} current @param {Child} corner */
export function showMasthead(sections, current, corner) {
  /** @param {Place} place @param {string | undefined} title @param {string | false} mark */
  const link = ({ key }, title, mark) => h("a", { href: `#/${key}`, "aria-current": mark }, title);
  const open = sections.find(({ places }) => current && places.includes(current));
  const above = sections.map((section) =>
    link(section.places[0], section.title, section === open && (current?.title ? "true" : "page")),
  );
  const below = (open?.places ?? [])
    .filter(({ title }) => title)
    .map((place) => link(place, place.title, place === current && "page"));
  draw(
    above.length > 0 && h("nav", { "aria-label": "Views" }, above),
    corner,
    below.length > 0 && h("nav", { class: "places", "aria-label": open?.title }, below),
  );
}
