// Unsent answers. They are kept encrypted in this browser, or else in this tab, and outlive an attempt that expires.

/** @import { Draft } from "./editor.js" */
/** @import { Packet } from "./replies.js" */
import { canSeal, sealFor } from "./seal.js";
import { signedInToken } from "./session.js";
import { put, removeWhere, shelfOf } from "./shelf.js";

const KEPT_MS = 30 * 24 * 3600 * 1000;
const DRAFT_KEY = /^bailiff\.\w+\.draft\./;
/** Under this, earlier releases kept drafts in plain text. */
const PLAIN_PREFIX = "bailiff.draft.";

/** @param {string} text */
const unchanged = async (text) => text;

/** Where a draft lies, and how it is wrapped. @param {string} secret @param {string} reviewId */
async function placeOf(secret, reviewId) {
  const seal = canSeal()
    ? await sealFor(secret, reviewId)
    : { slot: reviewId, close: unchanged, open: unchanged };
  return {
    ...seal,
    storage: canSeal() ? localStorage : sessionStorage,
    key: `${shelfOf(secret)}draft.${seal.slot}`,
  };
}

/** Whether whoever is signed in has one. @param {string} reviewId */
export async function hasDraft(reviewId) {
  const token = signedInToken();
  if (token === null) return false;
  const { storage, key } = await placeOf(token, reviewId);
  return storage.getItem(key) !== null;
}

/** A link's token changes when it is issued again, and is the same for the next person. @param {string} name @param {Packet} packet */
function secretOfName(name, { review_id, fingerprint }) {
  return JSON.stringify([name.normalize("NFKC").toLowerCase().replace(/\s+/g, " "), review_id, fingerprint]);
}

/** What is stored is the time of saving, a space, and the wrapped draft. @param {string} stored */
function partsOf(stored) {
  const space = stored.indexOf(" ");
  return { savedAt: Number(stored.slice(0, space)), wrapped: stored.slice(space + 1) };
}

/**
 * One person's draft of one review.
 * @param {Packet} packet
 * @param {string | null} reviewer The name that was typed at a link.
 */
export async function openDraft(packet, reviewer) {
  const secret = reviewer === null ? (signedInToken() ?? "") : secretOfName(reviewer, packet);
  const { storage, key, open, close } = await placeOf(secret, packet.review_id);
  /** What this tab last read or wrote. Anything else there is newer. */
  let seen = storage.getItem(key);
  /** @type {Draft | null} */
  let latest = await unwrap(seen);
  /** @type {Promise<unknown>} */
  let turn = Promise.resolve();
  /** @type {(draft: Draft) => void} */
  let onNewer = () => {};
  let line = "";

  /** Wrapping takes time, so steps wait for each other. @template T @param {() => Promise<T>} step */
  function inTurn(step) {
    const done = turn.then(step);
    turn = done;
    return done;
  }

  /** @param {string | null} stored @returns {Promise<Draft | null>} */
  async function unwrap(stored) {
    if (stored === null) return null;
    try {
      const { fingerprint, draft } = JSON.parse(await open(partsOf(stored).wrapped));
      // Another store that was served at this address may have used the same id.
      return fingerprint === packet.fingerprint ? draft : null;
    } catch {
      return null;
    }
  }

  async function takeUpNewer() {
    const stored = storage.getItem(key);
    if (stored === seen) return false;
    seen = stored;
    const newer = await unwrap(stored);
    if (newer) onNewer((latest = newer));
    return newer !== null;
  }

  /** Says what became of it. @param {Draft} draft */
  async function write(draft) {
    const wrapped = await close(JSON.stringify({ fingerprint: packet.fingerprint, draft }));
    if (await takeUpNewer()) return "A newer draft from another tab has replaced this one";
    if (reviewer === null && signedInToken() !== secret) return "";
    const stored = `${Date.now()} ${wrapped}`;
    if (!put(storage, key, stored)) return "This browser has no room for the draft";
    seen = stored;
    return canSeal() ? "Draft saved in this browser" : "Draft saved until this tab is closed";
  }

  return {
    latest: () => latest,
    /** @param {Draft} draft */
    save(draft) {
      latest = draft;
      // By its turn, more typing or another tab's draft may have replaced it.
      return inTurn(async () => (latest === draft ? (line = await write(draft)) : line));
    },
    /**
     * @param {typeof onNewer} show Is given what another tab has saved, to replace what this one shows.
     * @param {AbortSignal} signal
     */
    follow(show, signal) {
      const look = () => inTurn(takeUpNewer);
      onNewer = show;
      addEventListener("storage", look, { signal });
      document.addEventListener("visibilitychange", look, { signal });
    },
    drop() {
      latest = null;
      return inTurn(async () => storage.removeItem(key));
    },
  };
}

export function dropOldDrafts() {
  for (const storage of [localStorage, sessionStorage]) {
    const isOld = (/** @type {string} */ key) =>
      Date.now() - partsOf(storage.getItem(key) ?? "").savedAt > KEPT_MS;
    removeWhere(storage, (key) => key.startsWith(PLAIN_PREFIX) || (DRAFT_KEY.test(key) && isOld(key)));
  }
}
