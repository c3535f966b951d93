// Unsent answers, kept in this browser. Each is one caller's, and outlives an attempt that expires.

/** @import { Caller } from "./replies.js" */

/** @typedef {{text: string, isRaw: boolean, reviewer: string}} Draft `text` is the output's JSON. */
/** @typedef {{handoff_id: string}} Subject */

const PREFIX = "bailiff.draft.";
const KEPT_MS = 30 * 24 * 3600 * 1000;

/** @param {Caller} caller @param {Subject} subject */
function keyOf(caller, subject) {
  return PREFIX + JSON.stringify([caller.name, subject.handoff_id]);
}

/** @param {string} key @returns {(Draft & {fingerprint: string, savedAt: number}) | null} */
function read(key) {
  try {
    return JSON.parse(localStorage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/** @param {Caller} caller @param {Subject} subject */
export function hasDraft(caller, subject) {
  return read(keyOf(caller, subject)) !== null;
}

/** @param {Caller} caller @param {Subject & {fingerprint: string}} packet @returns {Draft | null} */
export function loadDraft(caller, packet) {
  for (const key of Object.keys(localStorage).filter((each) => each.startsWith(PREFIX))) {
    if (Date.now() - (read(key)?.savedAt ?? 0) > KEPT_MS) localStorage.removeItem(key);
  }
  const draft = read(keyOf(caller, packet));
  // Another store that was served at this address may have used the same id.
  return draft?.fingerprint === packet.fingerprint ? draft : null;
}

/**
 * False if the browser has no room for it.
 * @param {Caller} caller
 * @param {Subject & {fingerprint: string}} packet
 * @param {Draft} draft
 */
export function saveDraft(caller, packet, draft) {
  const stored = { ...draft, fingerprint: packet.fingerprint, savedAt: Date.now() };
  try {
    localStorage.setItem(keyOf(caller, packet), JSON.stringify(stored));
    return true;
  } catch {
    return false;
  }
}

/** @param {Caller} caller @param {Subject} subject */
export function dropDraft(caller, subject) {
  localStorage.removeItem(keyOf(caller, subject));
}
