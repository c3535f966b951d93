// Gathers what the server knows of an item at a gate, and picks the verdict to show.

/** @import { Handoff, History, Item, Standing, Step } from "./replies.js" */
import { get, path } from "./api.js";

/** @typedef {Step & {version: number}} Entry One verdict on one version, or the wait for it. */

/**
 * @typedef {object} ItemRecord
 * @property {string} id The item's present name.
 * @property {string} gate
 * @property {Standing[]} standings At every gate.
 * @property {Standing | undefined} standing None if the item is gone.
 * @property {Item | undefined} item
 * @property {Entry[]} entries At this gate, oldest first.
 * @property {boolean} isCut Whether there are older ones still.
 * @property {Entry[]} present The verdict that it stands by, and then each appeal that has been heard.
 * @property {Entry} shown
 * @property {boolean} isPresent Whether that is the last word.
 */

/** An appeal, a later judge and a spot check have a gate's name with a suffix. @param {Step} step @param {string} gate */
function isAt({ task_or_gate: at }, gate) {
  return at === gate || (at.startsWith(`${gate}#`) && !at.startsWith(`${gate}#measure#`));
}

/** @param {Step} step */
export function isSpotCheck(step) {
  return step.task_or_gate.includes("#spot-check#");
}

/** Whether it is the gate's own judge that was asked. @param {Step} step */
export function isRuling(step) {
  return !step.appeal_of && !isSpotCheck(step);
}

/** @param {Entry | undefined} first @param {Entry[]} entries */
function withAppeals(first, entries) {
  const chain = first ? [first] : [];
  for (const { appealed_as: tie } of chain) {
    const heard = entries.find((entry) => entry.handoff_id === tie?.handoff_id && entry.result);
    if (heard && !chain.includes(heard)) chain.push(heard);
  }
  return chain;
}

/**
 * An item may stand by the spot check of another with the same text, which is not in its own history.
 * @param {Entry[]} entries
 * @param {string | null | undefined} id
 */
async function addBorrowed(entries, id) {
  if (!id || entries.some((entry) => entry.handoff_id === id)) return;
  /** @type {Handoff} */
  const handoff = await get(path`/v1/handoffs/${id}`, { brief: "true" });
  const own = entries.findLast((entry) => entry.fingerprint === handoff.fingerprint);
  if (!own) return;
  entries.push({ ...handoff, version: own.version, changed: [], stands: false });
  await addBorrowed(entries, handoff.appealed_as?.handoff_id);
}

/**
 * @param {string} asked The name in the address, which may be an old one.
 * @param {URLSearchParams} options
 * @returns {Promise<ItemRecord | null>}
 */
export async function loadRecord(asked, options) {
  /** @type {History} */
  const { versions, more } = await get(path`/v1/resources/${asked}/history`);
  const all = versions.flatMap(({ version, handoffs }) => handoffs.map((step) => ({ ...step, version })));
  const gate =
    options.get("gate") ?? (all.find((step) => step.stands) ?? all.at(0))?.task_or_gate.split("#")[0];
  if (gate === undefined) return null;
  const entries = all
    .filter((step) => isAt(step, gate))
    .sort((one, other) => Date.parse(one.created_at) - Date.parse(other.created_at));
  const id = entries.find((entry) => entry.stands && isRuling(entry))?.resource_id ?? asked;

  /** @type {[{items: Standing[]}, {items: Item[]}]} */
  const [{ items: standings }, { items }] = await Promise.all([
    get("/v1/standing", { resource_id: id }),
    get("/v1/items", { resource_id: id, task_or_gate: gate }),
  ]);
  const standing = standings.find((each) => each.task_or_gate === gate);
  await addBorrowed(entries, standing?.handoff_id);
  const withId = (/** @type {string | null | undefined} */ wanted) =>
    entries.find((entry) => entry.handoff_id === wanted);
  const present = withAppeals(withId(standing?.handoff_id), entries);
  const shown =
    withId(options.get("verdict")) ??
    present.at(-1) ??
    withAppeals(entries.findLast(isRuling), entries).at(-1);
  if (!shown) return null;
  const item = items.find((each) => !each.is_gone) ?? items.at(-1);
  return {
    id,
    gate,
    standings,
    standing,
    item,
    entries,
    isCut: more,
    present,
    shown,
    isPresent: shown === present.at(-1),
  };
}
