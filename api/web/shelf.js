// What the browser keeps for the holder of a secret lies under one prefix, which does not give the secret away.

/**
 * 32 bits of FNV-1a: enough to tell a few secrets apart, and too few to find one from.
 * WebCrypto is missing from a page that came over plain HTTP, and signing out cannot wait for it.
 * @param {string} secret
 */
export function shelfOf(secret) {
  let hash = 0x811c9dc5;
  for (const byte of new TextEncoder().encode(secret)) hash = Math.imul(hash ^ byte, 0x01000193);
  return `bailiff.${(hash >>> 0).toString(16).padStart(8, "0")}.`;
}

/** False if the browser has no room. @param {Storage} storage @param {string} key @param {string} value */
export function put(storage, key, value) {
  try {
    storage.setItem(key, value);
    return true;
  } catch {
    return false;
  }
}

/** @param {Storage} storage @param {(key: string) => boolean} isDue */
export function removeWhere(storage, isDue) {
  for (const key of Object.keys(storage).filter(isDue)) storage.removeItem(key);
}

/** @param {Storage} storage @param {string} secret */
export function clearShelf(storage, secret) {
  const shelf = shelfOf(secret);
  removeWhere(storage, (key) => key.startsWith(shelf));
}
