// What the server found wrong with an answer, for as long as it is so.

/** @import { Fault } from "./explain.js" */
/** @import { Json } from "./json.js" */
import { presumedBreaches } from "./check.js";
import { Explainer } from "./explain.js";
import { same, stepsOf, valueAt } from "./json.js";

/** The place, the demand and the keyword of a reason that is about the contract. */
const BREACH = /^(the output|\/.*?) ((?:must|is|has) .*) \((\w+)\)$/s;

/**
 * @param {Json} contract
 * @param {Json} output
 * @param {string} reason
 * @returns {{about: string[], faults: Fault[]}} It holds until the value at `about` changes.
 */
function explained(contract, output, reason) {
  const explainer = new Explainer(contract, output);
  const [, place, said, keyword] = BREACH.exec(reason) ?? [];
  if (!place) return { about: [], faults: [explainer.fault({ path: [], keyword: "", demand: reason })] };
  const path = stepsOf(place);
  const demand = keyword === "pattern" ? explainer.pattern(said.replace("must match ", ""), path) : said;
  // The server says only that no alternative fits. What kept the page from seeing it is then the cause.
  const causes = keyword.endsWith("Of") ? presumedBreaches(contract, output) : [];
  const within = causes.filter((cause) => path.every((step, at) => cause.path[at] === step));
  const faults = (within.length ? within : [{ path, keyword, demand }]).map((each) => explainer.fault(each));
  // A member may be missing because of any other.
  return { about: valueAt(output, path) === undefined ? [] : path, faults };
}

/**
 * @param {Json} contract
 * @param {Json} refused
 * @param {string[]} reasons
 * @returns {(output: Json) => Fault[]} Those that a later answer has not mended.
 */
export function refusals(contract, refused, reasons) {
  const all = reasons.map((reason) => explained(contract, refused, reason));
  return (output) =>
    all.flatMap(({ about, faults }) => (same(valueAt(output, about), valueAt(refused, about)) ? faults : []));
}
