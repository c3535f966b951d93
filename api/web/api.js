// Calls the server. The token stays in this tab and travels in a header, which no other site can borrow.

/** @import { Json } from "./json.js" */
import { Numeral, tryParse, write } from "./json.js";

const TOKEN = "bailiff.token";
const TIMEOUT_MS = 60_000;
/** Members whose values are users' own JSON, and so stay exact. */
const EXACT = new Set(["question", "output", "verdict"]);
/** The server gives these to their submitter, but a screen is no place for them. */
const WITHHELD = new Set(["private", "forbidden_text"]);

/** A refusal, or with status 0, no reply. */
export class Problem extends Error {
  /** @param {number} status @param {{code?: string, detail?: string, reasons?: string[]}} body */
  constructor(status, body) {
    super(body.detail ?? `The server answered with status ${status}. Try again.`);
    this.status = status;
    this.code = body.code;
    this.reasons = body.reasons ?? [];
  }

  /** Whether the same call may succeed later. */
  get passes() {
    return this.status === 0 || this.status === 429 || this.status >= 500;
  }
}

/** Anything else that is thrown is a bug, and is thrown on. @param {unknown} error */
export function asProblem(error) {
  if (error instanceof Problem) return error;
  throw error;
}

/** Fires "refused" when the server no longer knows the token. */
export const session = new EventTarget();

export function hasToken() {
  return sessionStorage.getItem(TOKEN) !== null;
}

/** @param {string | null} token */
export function setToken(token) {
  if (token === null) sessionStorage.removeItem(TOKEN);
  else sessionStorage.setItem(TOKEN, token);
}

/** @param {Json} value @returns {any} */
function plain(value) {
  if (value instanceof Numeral) return Number(value.digits);
  if (Array.isArray(value)) return value.map(plain);
  if (!(value instanceof Map)) return value;
  const kept = [...value].filter(([name]) => !WITHHELD.has(name));
  return Object.fromEntries(kept.map(([name, item]) => [name, EXACT.has(name) ? item : plain(item)]));
}

/** @param {string} url @param {RequestInit} request @param {string | null} token */
async function exchange(url, request, token) {
  // A header cannot carry just any character, and no token has such a one.
  const headers = { Authorization: `Bearer ${token?.replace(/[^!-~]/g, "?")}` };
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const reply = await fetch(url, { ...request, headers, signal, cache: "no-store" });
    return { status: reply.status, text: await reply.text() };
  } catch {
    throw new Problem(0, { detail: "The server cannot be reached." });
  }
}

/** The reply to a call that succeeded. @param {string} url @param {RequestInit} request */
async function accepted(url, request, token = sessionStorage.getItem(TOKEN)) {
  const { status, text } = await exchange(url, request, token);
  if (status < 300) return { status, text };
  const body = tryParse(text);
  if (!(body instanceof Map)) throw new Problem(status, {});
  if (status === 401 && token === sessionStorage.getItem(TOKEN)) {
    session.dispatchEvent(new Event("refused"));
  }
  throw new Problem(status, plain(body));
}

/** @param {string} url @param {RequestInit} request @param {string} [token] */
async function call(url, request, token) {
  const { status, text } = await accepted(url, request, token);
  const body = tryParse(text);
  if (!(body instanceof Map)) throw new Problem(status, {});
  return plain(body);
}

/**
 * A template whose values are percent-encoded.
 * @param {TemplateStringsArray} texts
 * @param {string[]} ids
 */
export function path(texts, ...ids) {
  return String.raw(texts, ...ids.map(encodeURIComponent));
}

/** With its "?", and without the empty values. @param {Record<string, string | null>} values */
export function query(values) {
  const given = Object.entries(values).flatMap(([name, value]) => (value ? [path`${name}=${value}`] : []));
  return given.length ? `?${given.join("&")}` : "";
}

/** @param {string} url @param {Record<string, string | null>} values */
export function get(url, values = {}) {
  return call(url + query(values), {});
}

/** @param {string} url @param {Record<string, Json>} members */
export function post(url, members = {}) {
  return call(url, { method: "POST", body: write(new Map(Object.entries(members))) });
}

/** The reply as it was written. @param {string} url @param {Record<string, string | null>} values */
export async function getText(url, values) {
  return (await accepted(url + query(values), {})).text;
}

/** @param {string} url @param {Blob} body JSON, which is sent as it is. */
export function postBlob(url, body) {
  return call(url, { method: "POST", body });
}

/** @param {string} [token] @returns {Promise<import("./replies.js").Caller>} */
export function callerOf(token) {
  return call("/v1/caller", {}, token);
}

/**
 * One page of a list, read on past any empty ones.
 * @param {string} name The list's name, in its path and in its reply.
 * @param {Record<string, string | null>} values
 * @returns {Promise<{items: any[], next: string | null}>}
 */
export async function list(name, values) {
  let cursor = values.cursor ?? null;
  for (;;) {
    const reply = await get(`/v1/${name}`, { ...values, cursor });
    cursor = reply.next_cursor;
    if (reply[name].length || cursor === null) return { items: reply[name], next: cursor };
  }
}

export function requestKey() {
  // crypto.randomUUID is missing from a page that came over plain HTTP.
  return `web-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
}
