// Calls the server. The token travels in a header, which no other site can borrow.

/** @import { Json } from "./json.js" */
import { Numeral, tryParse, write } from "./json.js";
import { currentToken, isViewing, noteRefusal } from "./session.js";

const TIMEOUT_MS = 60_000;
/** Members whose values are users' own JSON, and so stay exact. */
const EXACT = new Set(["question", "output", "verdict"]);
/** The server gives these to their submitter, but a screen is no place for them. */
const WITHHELD = new Set(["private", "forbidden_text"]);

/** A refusal, or with status 0, no reply. */
export class Problem extends Error {
  /**
   * @param {number} status
   * @param {{code?: string, detail?: string, reasons?: string[], ending?: string, answered_by?: string, attested_by?: string}} body
   */
  constructor(status, body) {
    super(body.detail ?? `The server answered with status ${status}. Try again.`);
    this.status = status;
    this.code = body.code;
    this.reasons = body.reasons ?? [];
    /** How a review has ended. */
    this.ending = body.ending;
    this.answerer = { reviewer: body.answered_by, attested_by: body.attested_by };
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
    const remedy = isViewing() ? " If “bailiff view” has stopped, run it again." : "";
    throw new Problem(0, { detail: `The server cannot be reached.${remedy}` });
  }
}

/** The reply to a call that succeeded. @param {string} url @param {RequestInit} request */
async function accepted(url, request, token = currentToken()) {
  const { status, text } = await exchange(url, request, token);
  if (status < 300) return { status, text };
  const body = tryParse(text);
  if (!(body instanceof Map)) throw new Problem(status, {});
  if (status === 401) noteRefusal(token);
  throw new Problem(status, plain(body));
}

/** @param {string} url @param {RequestInit} request @param {string | null} [token] */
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

/** @param {string} url @param {Record<string, Json>} members @param {string | null} [token] */
export function post(url, members = {}, token) {
  return call(url, { method: "POST", body: write(new Map(Object.entries(members))) }, token);
}

/** It is sent even if the page is closing. @param {string} url @param {string | null} token */
export function remove(url, token) {
  return call(url, { method: "DELETE", keepalive: true }, token);
}

/** The reply as it was written. @param {string} url @param {Record<string, string | null>} values */
export async function getText(url, values) {
  return (await accepted(url + query(values), {})).text;
}

/** @param {string} url @param {Blob} body JSON, which is sent as it is. */
export function postBlob(url, body) {
  return call(url, { method: "POST", body });
}

/** @param {string} token @returns {Promise<import("./replies.js").Caller>} */
export function callerOf(token) {
  return call("/v1/caller", {}, token);
}

/**
 * Reads on past any empty pages.
 * @param {string} name
 * @param {Record<string, string | null>} values
 * @returns {Promise<{items: any[], next: string | null}>}
 */
async function firstPage(name, values) {
  let cursor = values.cursor ?? null;
  for (;;) {
    const reply = await get(`/v1/${name}`, { ...values, cursor });
    cursor = reply.next_cursor;
    if (reply[name].length || cursor === null) return { items: reply[name], next: cursor };
  }
}

/**
 * The server gives a cursor whenever it has not looked further.
 * @param {string} name
 * @param {Record<string, string | null>} values
 */
async function hasItems(name, values) {
  const reply = await get(`/v1/${name}`, { ...values, limit: "1" });
  if (reply[name].length || reply.next_cursor === null) return reply[name].length > 0;
  // One at a time would be slow where much is left out.
  return (await firstPage(name, { ...values, cursor: reply.next_cursor })).items.length > 0;
}

/**
 * One page of a list. `next` is null unless an item follows.
 * @param {string} name The list's name, in its path and in its reply.
 * @param {Record<string, string | null>} values
 */
export async function list(name, values) {
  const { items, next } = await firstPage(name, values);
  return { items, next: next !== null && (await hasItems(name, { ...values, cursor: next })) ? next : null };
}

export function requestKey() {
  // crypto.randomUUID is missing from a page that came over plain HTTP.
  return `web-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
}
