// Words for times, counts and the server's names.

/** @import { Amount } from "./replies.js" */

const RELATIVE = new Intl.RelativeTimeFormat("en");
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });
const DOLLARS = new Intl.NumberFormat("en", {
  style: "currency",
  currency: "USD",
  maximumFractionDigits: 6,
});

/** @param {string} time */
export function exactTime(time) {
  return EXACT.format(new Date(time));
}

/** What is quoted is a name or a command, and is matched only to be passed over. */
const QUOTED_OR_TIME =
  /`[^`]*`|"[^"]*"|(?<!\S)'[^']*'|(?<!\S)(\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d))(?![\w/-])/g;

/** A sentence of the server's, with its times as the page writes them. @param {string} text */
export function withLocalTimes(text) {
  return text.replace(QUOTED_OR_TIME, (whole, time) => (Date.parse(time) ? exactTime(time) : whole));
}

/** @param {string} time */
export function relativeTime(time) {
  const minutes = (Date.parse(time) - Date.now()) / 60_000;
  if (Math.abs(minutes) < 1) return minutes > 0.1 ? "within a minute" : "just now";
  if (Math.abs(minutes) < 90) return RELATIVE.format(Math.round(minutes), "minute");
  if (Math.abs(minutes) < 36 * 60) return RELATIVE.format(Math.round(minutes / 60), "hour");
  return RELATIVE.format(Math.round(minutes / (24 * 60)), "day");
}

/** @param {string} from @param {string} to */
export function duration(from, to) {
  const seconds = Math.max(0, Date.parse(to) - Date.parse(from)) / 1000;
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 90) return `${seconds.toFixed(1)} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

/** @param {number | bigint} number */
export function count(number) {
  return number.toLocaleString("en");
}

/** @param {number | bigint} number @param {string} noun */
export function counted(number, noun, plural = `${noun}s`) {
  return `${count(number)} ${Number(number) === 1 ? noun : plural}`;
}

/** @param {number} bytes */
export function size(bytes) {
  return bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${(bytes / 1e6).toFixed(1)} MB`;
}

/** Empty if it has neither part. @param {Amount} amount */
export function amountText({ usd, tokens }) {
  const parts = [usd !== null && DOLLARS.format(usd), tokens !== null && counted(tokens, "token")];
  return parts.filter(Boolean).join(" · ");
}

/** Without the tokens of a route that has none. @param {Amount} amount */
export function costText({ usd, tokens }) {
  return amountText({ usd, tokens: tokens || null }) || "nothing";
}

/** @param {string} text */
export function shellWord(text) {
  return /^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}

/** "in_doubt" as "in doubt". @param {string} name */
export function words(name) {
  return name.replaceAll("_", " ");
}

/** "overall_score" as "Overall score". @param {string} name */
export function label(name) {
  return words(name).replace(/^[a-z]/, (first) => first.toUpperCase());
}
