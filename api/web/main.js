// Finds out who is signed in, and shows the view that the address names.

/** @import { Caller } from "./replies.js" */
/** @import { View } from "./view.js" */
import { asProblem, callerOf, hasToken, session, setToken } from "./api.js";
import { fill, h, part, update } from "./dom.js";
import { dropDraftsOf, dropOldDrafts } from "./drafts.js";
import { showEffects } from "./effects.js";
import { showEvidence, showHistory } from "./evidence.js";
import { showHandoff } from "./handoff.js";
import { showHandoffs } from "./handoffs.js";
import { showInbox } from "./inbox.js";
import { showOverview } from "./overview.js";
import { showReview } from "./review.js";
import { showSignIn } from "./sign_in.js";
import { heading } from "./view.js";
import { button, empty, name } from "./widgets.js";

/** @typedef {(view: View) => Promise<void>} Show */

/**
 * The first that a caller may see is its home.
 * @type {{key: string, title: string, scope: string, all: Show, one?: Show}[]}
 */
const PLACES = [
  { key: "overview", title: "Overview", scope: "observe", all: showOverview },
  { key: "handoffs", title: "Handoffs", scope: "observe", all: showHandoffs, one: showHandoff },
  { key: "effects", title: "Effects", scope: "observe", all: showEffects },
  { key: "evidence", title: "Evidence", scope: "observe", all: showEvidence, one: showHistory },
  { key: "reviews", title: "Inbox", scope: "work", all: showInbox, one: showReview },
];
const CAME_BY_LINK = "bailiff.link";
const SCROLL_REST_MS = 150;

/** @type {Caller | null} */
let caller = null;
let visit = new AbortController();
/**
 * The address whose view has loaded. The scroll position belongs to no other.
 * @type {string | null}
 */
let loaded = null;

/** Takes a link's token out of the address bar, and so out of bookmarks and screenshots. */
function takeLink() {
  if (!location.hash.startsWith("#link=")) return;
  setToken(decoded(location.hash.slice("#link=".length)));
  sessionStorage.setItem(CAME_BY_LINK, "yes");
  history.replaceState(null, "", location.pathname);
  caller = null;
}

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

function signOut(why = "") {
  setToken(null);
  sessionStorage.removeItem(CAME_BY_LINK);
  caller = null;
  navigate(why);
}

/** @param {typeof PLACES} places @param {string} [current] */
function showMasthead(places, current) {
  const links = places.map(({ key, title }) =>
    h("a", { href: `#/${key}`, "aria-current": key === current && "page" }, title),
  );
  const leave = () => {
    history.replaceState(null, "", location.pathname);
    if (caller) dropDraftsOf(caller);
    signOut();
  };
  update(
    part("masthead"),
    h("span", { class: "brand" }, h("img", { src: "/web/icon.svg", alt: "" }), "bailiff"),
    links.length > 0 && h("nav", { "aria-label": "Views" }, links),
    caller?.attempt_id === null &&
      h("div", { class: "caller" }, name(caller.name), button("Sign out", leave, { class: "quiet" })),
  );
}

/** @param {HTMLElement} root @param {AbortSignal} signal @param {Caller} caller */
async function showPlace(root, signal, caller) {
  const [, key, id, search] = /^#?\/?([^/?]*)\/?([^?]*)(.*)$/s.exec(location.hash) ?? [];
  const view = { root, signal, caller, id: decoded(id), options: new URLSearchParams(search) };
  if (caller.attempt_id !== null) {
    showMasthead([]);
    return showReview({ ...view, id: caller.attempt_id });
  }
  const places = PLACES.filter(({ scope }) => caller.scopes.includes(scope));
  const place = key ? places.find((each) => each.key === key) : places[0];
  showMasthead(places, place?.key);
  if (place) return (id && place.one ? place.one : place.all)(view);
  const advice = places.length
    ? "There is no such view for this token. Choose one above."
    : "This token has neither the scope work, to review, nor observe. Sign in with another.";
  fill(root, heading("Nothing to show"), empty(advice));
}

/** @param {string} why Said above the sign-in form. */
async function navigate(why = "") {
  takeLink();
  visit.abort();
  visit = new AbortController();
  const { signal } = visit;
  const address = location.href;
  const scroll = history.state?.scroll ?? 0;
  const focused = document.activeElement?.id;
  const root = h("div", { class: "awaited" });
  document.querySelector("dialog")?.close();
  update(part("trouble"));
  loaded = null;
  fill(part("view"), root);
  // Emptying the page does this only if a frame is drawn before the content comes.
  scrollTo(0, 0);

  if (!hasToken()) {
    showMasthead([]);
    return showSignIn(root, why, () => navigate());
  }
  try {
    const known = caller ?? (await callerOf());
    if (signal.aborted) return;
    caller = known;
    await showPlace(root, signal, known);
  } catch (error) {
    const { message } = asProblem(error);
    if (signal.aborted) return;
    fill(
      root,
      heading("Not loaded"),
      h("p", {}, message),
      button("Try again", () => navigate()),
    );
  }
  if (signal.aborted) return;
  loaded = address;
  // Whoever has begun to type or scroll while it loaded is left alone.
  if (root.contains(document.activeElement)) return;
  const start = (focused && document.getElementById(focused)) || root.querySelector("h1");
  start?.focus({ preventScroll: true });
  if (scrollY === 0) scrollTo(0, scroll);
}

/** A browser would restore the position before the view has its content, so the page keeps it. */
function rememberScroll() {
  let timer = 0;
  const remember = () => {
    if (location.href === loaded) history.replaceState({ scroll: scrollY }, "");
  };
  history.scrollRestoration = "manual";
  addEventListener("click", remember, { capture: true });
  addEventListener("scroll", () => {
    clearTimeout(timer);
    timer = setTimeout(remember, SCROLL_REST_MS);
  });
}

session.addEventListener("refused", () =>
  signOut(
    sessionStorage.getItem(CAME_BY_LINK)
      ? "This link does not work: its review has ended, or it was not copied whole. Ask for a new one."
      : "The server no longer accepts your token. Sign in again.",
  ),
);
addEventListener("hashchange", () => navigate());
rememberScroll();
navigate();
dropOldDrafts();
