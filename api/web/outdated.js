// Whether a verdict is still the one that its item stands by, and if not, what is.

/** @import { Asked, History } from "./replies.js" */
import { path, query } from "./api.js";
import { callEach } from "./batch.js";
import { h } from "./dom.js";
import { badge, handoffLink } from "./widgets.js";

/**
 * A standing as the server gives it, or "gone" for an item that its source no longer has.
 * @typedef {object} Present
 * @property {string} resource_id
 * @property {string} task_or_gate
 * @property {string} standing
 * @property {string | null} [handoff_id]
 * @property {string} [fingerprint]
 * @property {string | null} [appeal]
 */

/** @typedef {(handoff: Asked) => Present | undefined} Lookup Finds nothing for one that is about no item. */
/** @typedef {{resource_id: string, task_or_gate: string}} Named */

/** Seats, appeals and later judges are asked at GATE#SOMETHING. @param {Named} handoff */
function gateOf({ task_or_gate }) {
  return task_or_gate.split("#")[0];
}

/** @param {Named} handoff */
function keyOf(handoff) {
  return JSON.stringify([gateOf(handoff), handoff.resource_id]);
}

/** @param {Named[]} handoffs @returns {Promise<Present[]>} */
async function standingsOf(handoffs) {
  const distinct = [...new Map(handoffs.map((each) => [keyOf(each), each])).values()];
  const bodies = distinct.map((each) => ({ task_or_gate: gateOf(each), resource_id: each.resource_id }));
  return (await callEach("get_standing", bodies)).flatMap(({ items }) => items);
}

/** Each history follows one item across renames. @param {History[]} histories @returns {Promise<Lookup[]>} */
export async function itemsOfHistories(histories) {
  const asked = histories.map(({ versions }) => versions.flatMap(({ handoffs }) => handoffs));
  const items = await standingsOf(asked.flat().filter(({ stands }) => stands));
  return asked.map((all) => (handoff) => {
    const atGate = all.filter((each) => gateOf(each) === gateOf(handoff));
    const standing = atGate.find(({ stands }) => stands);
    if (standing) return items.find((item) => keyOf(item) === keyOf(standing));
    // Only an item's handoffs say what had changed.
    const wasItem = atGate.some(({ changed }) => changed.length > 0);
    return wasItem ? { ...handoff, handoff_id: null, fingerprint: "", standing: "gone" } : undefined;
  });
}

/** @param {Asked[]} handoffs @returns {Promise<Lookup>} */
export async function itemsOf(handoffs) {
  const items = new Map((await standingsOf(handoffs)).map((item) => [keyOf(item), item]));
  // An item that is renamed or gone is found only by its history, which is dear to read for no item at all.
  const strays = handoffs.filter((each) => each.result && !items.has(keyOf(each)));
  const gates = [...new Set(strays.map(gateOf))];
  const samples = await callEach(
    "list_items",
    gates.map((task_or_gate) => ({ task_or_gate, limit: 1 })),
  );
  const traced = strays.filter((each) => samples[gates.indexOf(gateOf(each))].items.length > 0);
  const names = [...new Set(traced.map(({ resource_id }) => resource_id))];
  const histories = await callEach(
    "get_history",
    names.map((resource_id) => ({ resource_id })),
  );
  const lookups = await itemsOfHistories(histories);
  return (handoff) => items.get(keyOf(handoff)) ?? lookups[names.indexOf(handoff.resource_id)]?.(handoff);
}

/** @param {Asked} handoff @param {Present | undefined} item @returns {item is Present} */
export function isOutdated(handoff, item) {
  const gate = handoff.task_or_gate;
  if (!handoff.result || !item || item.handoff_id === handoff.handoff_id) return false;
  // A measurement is about its judge, whatever becomes of the text.
  if (gate.includes("#measure#")) return false;
  if (item.fingerprint !== handoff.fingerprint) return true;
  // On the present question, only a gate's own judge gives way, and a rename carries its verdict along.
  return /^[^#]*(#judge-\d+)?$/.test(gate) && !handoff.seat_of && item.resource_id === handoff.resource_id;
}

/** Null once it is gone. @param {Present} item */
export function itemAddress({ resource_id, task_or_gate, standing }) {
  return standing === "gone" ? null : path`#/items/${resource_id}` + query({ gate: task_or_gate });
}

/** @param {Present} item */
export function outdatedMark(item) {
  const href = itemAddress(item);
  return h("small", {}, "outdated: ", href ? h("a", { href }, `now ${item.standing}`) : "the item is gone");
}

/** @param {Asked} handoff @param {Present} item */
export function outdatedNotice(handoff, item) {
  const href = itemAddress(item);
  const since =
    item.fingerprint === handoff.fingerprint
      ? "Another judge has been asked since. "
      : "The text or the question is no longer the one that was judged here. ";
  const present = href && [
    since,
    [h("a", { href }, "The item"), " now stands as ", badge(item.standing)],
    item.handoff_id && [", by ", handoffLink(item.handoff_id, "the present handoff")],
  ];
  return h(
    "p",
    { class: "notice warn", "data-key": "outdated" },
    h("strong", {}, "Outdated. "),
    present ?? "The item is gone from its source",
    ".",
  );
}
