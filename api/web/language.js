// Guesses a text's language where the glyphs depend on it: Chinese, Japanese and Korean share characters.

const SAMPLE_LENGTH = 4000;
// Common characters that the two Chinese scripts write differently.
const SIMPLIFIED = /[这说们来为个时见国对会过还没问无与开长门东马书话听]/g;
const TRADITIONAL = /[這說們來為個時見國對會過還沒問無與開長門東馬書話聽]/g;

/** A language tag, or "" for unknown. @param {string} text */
export function languageOf(text) {
  const sample = text.slice(0, SAMPLE_LENGTH);
  const found = (/** @type {RegExp} */ pattern) => sample.match(pattern)?.length ?? 0;
  const han = found(/\p{sc=Han}/gu);
  const kana = found(/[\p{sc=Hiragana}\p{sc=Katakana}]/gu);
  const hangul = found(/\p{sc=Hangul}/gu);
  if (5 * (han + kana + hangul) <= found(/\p{L}/gu)) return "";
  if (hangul > han + kana) return "ko";
  if (10 * kana > han) return "ja";
  return found(TRADITIONAL) > found(SIMPLIFIED) ? "zh-Hant" : "zh-Hans";
}
