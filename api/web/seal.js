// Encrypts a text under a secret, for a storage that outlives the tab.

const KEY_BYTES = 32;
const SLOT_BYTES = 16;
const NONCE_BYTES = 12;

/** A page that came over plain HTTP, and not by loopback, cannot. */
export function canSeal() {
  return crypto.subtle !== undefined;
}

/** @param {Uint8Array} bytes */
function toBase64(bytes) {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

/**
 * @typedef {object} Seal
 * @property {string} slot A name for the text, which tells nothing without the secret.
 * @property {(text: string) => Promise<string>} close
 * @property {(closed: string) => Promise<string>} open Rejects what this seal did not close.
 */

/** @param {string} secret @param {string} subject @returns {Promise<Seal>} */
export async function sealFor(secret, subject) {
  const { subtle } = crypto;
  const encoder = new TextEncoder();
  const source = await subtle.importKey("raw", encoder.encode(secret), "HKDF", false, ["deriveBits"]);
  const terms = {
    name: "HKDF",
    hash: "SHA-256",
    salt: encoder.encode(subject),
    info: encoder.encode("bailiff"),
  };
  const derived = await subtle.deriveBits(terms, source, 8 * (KEY_BYTES + SLOT_BYTES));
  const key = await subtle.importKey("raw", derived.slice(0, KEY_BYTES), "AES-GCM", false, [
    "encrypt",
    "decrypt",
  ]);
  return {
    slot: toBase64(new Uint8Array(derived, KEY_BYTES)),
    async close(text) {
      const iv = crypto.getRandomValues(new Uint8Array(NONCE_BYTES));
      const body = await subtle.encrypt({ name: "AES-GCM", iv }, key, encoder.encode(text));
      return toBase64(iv) + toBase64(new Uint8Array(body));
    },
    async open(closed) {
      const bytes = Uint8Array.from(atob(closed), (character) => character.charCodeAt(0));
      const iv = bytes.slice(0, NONCE_BYTES);
      const body = await subtle.decrypt({ name: "AES-GCM", iv }, key, bytes.slice(NONCE_BYTES));
      return new TextDecoder().decode(body);
    },
  };
}
