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

/**
 * Whoever came by a link cannot sign out, so their draft goes with the tab.
 * @param {Caller} caller
 */
function storageOf(caller) {
  return caller.attempt_id === null ? localStorage : sessionStorage;
}

/**
 * @param {Storage} storage
 * @param {string} key
 * @returns {(Draft & {fingerprint: string, savedAt: number}) | null}
 */
function read(storage, key) {
  try {
    return JSON.parse(storage.getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/** @param {Caller} caller @param {Subject} subject */
export function hasDraft(caller, subject) {
  return read(storageOf(caller), keyOf(caller, subject)) !== null;
}

/** @param {Caller} caller @param {Subject & {fingerprint: string}} packet @returns {Draft | null} */
export function loadDraft(caller, packet) {
  const draft = read(storageOf(caller), keyOf(caller, packet));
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
    storageOf(caller).setItem(keyOf(caller, packet), JSON.stringify(stored));
    return true;
  } catch {
    return false;
  }
}

/** @param {Caller} caller @param {Subject} subject */
export function dropDraft(caller, subject) {
  storageOf(caller).removeItem(keyOf(caller, subject));
}

/** @param {(key: string) => boolean} isDue */
function dropWhere(isDue) {
  for (const key of Object.keys(localStorage)) {
    if (key.startsWith(PREFIX) && isDue(key)) localStorage.removeItem(key);
  }
}

export function dropOldDrafts() {
  dropWhere((key) => Date.now() - (read(localStorage, key)?.savedAt ?? 0) > KEPT_MS);
}

/**
 * A draft quotes the text, so it must not stay behind for the browser's next user.
 * @param {Caller} caller
 */
export function dropDraftsOf(caller) {
  dropWhere((key) => key.startsWith(`${PREFIX}[${JSON.stringify(caller.name)},`));
}
