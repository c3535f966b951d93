// Reads a file as the command line does: UTF-8, or UTF-16 or UTF-32 with a byte order mark.

/** No browser has a decoder for it. @param {DataView} bytes @param {boolean} isLittleEndian */
function fromUtf32(bytes, isLittleEndian) {
  const letters = [];
  for (let at = 4; at < bytes.byteLength; at += 4) {
    const point = bytes.getUint32(at, isLittleEndian);
    if (point >= 0xd800 && point <= 0xdfff) throw new RangeError("A surrogate is no character.");
    letters.push(String.fromCodePoint(point));
  }
  return letters.join("");
}

/** Without its mark. Null if it is in none of those encodings. @param {ArrayBuffer} buffer */
export function decode(buffer) {
  const bytes = new Uint8Array(buffer);
  /** @param {number[]} mark */
  const has = (...mark) => mark.every((byte, index) => bytes[index] === byte);
  try {
    if (has(0xff, 0xfe, 0, 0) || has(0, 0, 0xfe, 0xff)) return fromUtf32(new DataView(buffer), has(0xff));
    const encoding = has(0xff, 0xfe) ? "utf-16le" : has(0xfe, 0xff) ? "utf-16be" : "utf-8";
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    return null;
  }
}
