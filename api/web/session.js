// This tab's tokens: a sign-in, and beside it a link's. Neither is ever put in localStorage.
//
// The tabs of one sign-in share a random mark there instead, and a tab is signed in only while its own
// copy matches. So a tab that missed the sign-out, being frozen or discarded, still finds it out.

import { clearShelf, put, shelfOf } from "./shelf.js";

const TOKEN = "bailiff.token";
const MARK = "bailiff.mark";
const LINK = "bailiff.link";
const VIEWING = "bailiff.viewing";
const LINK_ADDRESS = "#/link";
/** A link, cut off at any place after its "#". */
const LINK_PATTERN = /^#(?:l|li|lin|link|link=(.*))?$/s;

/** Fires "refused" when the server no longer knows the token, and "left" when another tab has signed out. */
export const session = new EventTarget();

/** @param {string} text */
export function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/** @param {string} token */
function markKey(token) {
  return `${shelfOf(token)}mark`;
}

export function signedInToken() {
  const token = sessionStorage.getItem(TOKEN);
  return token !== null && sessionStorage.getItem(MARK) === localStorage.getItem(markKey(token))
    ? token
    : null;
}

export function isAtLink() {
  return location.hash === LINK_ADDRESS;
}

/** The token for what the address shows. */
export function currentToken() {
  return isAtLink() ? sessionStorage.getItem(LINK) : signedInToken();
}

/** Whether `bailiff view` gave this tab its token, so that nobody has one to type. */
export function isViewing() {
  return sessionStorage.getItem(VIEWING) !== null;
}

/** Signs this tab out, and no other. */
function forgetToken() {
  const token = sessionStorage.getItem(TOKEN);
  if (token !== null) clearShelf(sessionStorage, token);
  sessionStorage.removeItem(TOKEN);
  sessionStorage.removeItem(MARK);
}

/** @param {string} token */
export function signIn(token) {
  forgetToken();
  const standing = localStorage.getItem(markKey(token));
  const mark = standing ?? crypto.getRandomValues(new Uint32Array(2)).join("-");
  if (standing !== null || put(localStorage, markKey(token), mark)) sessionStorage.setItem(MARK, mark);
  sessionStorage.setItem(TOKEN, token);
}

/** @param {string} token */
export function signInToView(token) {
  signIn(token);
  sessionStorage.setItem(VIEWING, "yes");
}

/** Takes the mark and the drafts away. A draft quotes the text, so it must not stay for the browser's next user. */
export function signOut() {
  const token = sessionStorage.getItem(TOKEN);
  if (token !== null) clearShelf(localStorage, token);
  forgetToken();
}

/** @param {string} token */
export function openLink(token) {
  if (token) sessionStorage.setItem(LINK, token);
  else sessionStorage.removeItem(LINK);
  history.replaceState(null, "", LINK_ADDRESS);
}

/** Takes a token out of the address bar, and so out of bookmarks and screenshots. */
export function takeTokenFromAddress() {
  // location.hash hides a "#" that nothing follows.
  const fragment = location.href.replace(/^[^#]*/, "");
  const link = LINK_PATTERN.exec(fragment);
  if (link) return openLink(decoded(link[1] ?? ""));
  if (!fragment.startsWith("#token=")) return;
  signInToView(decoded(fragment.slice("#token=".length)));
  history.replaceState(null, "", "#/");
}

/** The server does not know this token. @param {string | null} token */
export function noteRefusal(token) {
  noticeSignOut();
  if (token === null || token !== currentToken()) return;
  if (isAtLink()) sessionStorage.removeItem(LINK);
  else forgetToken();
  session.dispatchEvent(new Event("refused"));
}

function noticeSignOut() {
  const token = sessionStorage.getItem(TOKEN);
  if (token === null || signedInToken() !== null) return;
  // This tab may have saved a draft before it heard. Under a new mark, the drafts are a later sign-in's.
  if (localStorage.getItem(markKey(token)) === null) signOut();
  else forgetToken();
  session.dispatchEvent(new Event("left"));
}

export function watchOtherTabs() {
  for (const type of ["storage", "pageshow"]) addEventListener(type, noticeSignOut);
  for (const type of ["visibilitychange", "resume"]) document.addEventListener(type, noticeSignOut);
  noticeSignOut();
}
