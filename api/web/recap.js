// An answer as its form shows it: under the fields' titles, and in the choices' words.

/** @import { Json } from "./json.js" */
/** @import { Shape } from "./schema.js" */
import { h } from "./dom.js";
import { same } from "./json.js";
import { childOf, shapeOf, textOf } from "./schema.js";
import { name, outline } from "./widgets.js";

/** More were pasted as JSON, and read best so. */
const MOST_PARTS = 500;

/** @param {Json} contract @param {Json} value @param {Shape} shape @returns {HTMLElement} */
export function recap(contract, value, shape = shapeOf(contract, contract)) {
  const isChoice = shape.choices.some((choice) => same(choice.value, value));
  if (isChoice || !(value instanceof Map || Array.isArray(value))) {
    const text = textOf(shape, value);
    return text.trim() ? outline(text) : h("small", {}, "Empty");
  }
  const parts = [...value.entries()];
  if (!parts.length) return h("small", {}, "None");
  if (parts.length > MOST_PARTS) return outline(value);
  const rows = parts.map(([step, part]) => {
    const child = childOf(contract, shape, String(step));
    const content = recap(contract, part, child.shape);
    return value instanceof Map
      ? [h("dt", {}, name(child.title)), h("dd", {}, content)]
      : h("li", {}, content);
  });
  return h(value instanceof Map ? "dl" : "ol", { class: "recap" }, rows);
}
