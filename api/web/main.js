// Finds out who is signed in, and shows the view that the address names.

/** @import { Caller } from "./replies.js" */
import { asProblem, callerOf } from "./api.js";
import { fill, h, part, update } from "./dom.js";
import { dropOldDrafts } from "./drafts.js";
import { showBrokenLink, showLink, wayBack } from "./link.js";
import { showBareMasthead, showMasthead } from "./masthead.js";
import { sectionsOf } from "./places.js";
import { leavePosition, rememberScroll } from "./scroll.js";
import {
  currentToken,
  decoded,
  isAtLink,
  session,
  signOut,
  takeTokenFromAddress,
  watchOtherTabs,
} from "./session.js";
import { showSignIn } from "./sign_in.js";
import { heading } from "./view.js";
import { shareViewing } from "./viewing.js";
import { button, empty, message, name } from "./widgets.js";

/** @type {{token: string, caller: Caller} | null} */
let known = null;
let visit = new AbortController();

function leave() {
  history.replaceState(null, "", location.pathname);
  signOut();
  navigate();
}

/** @param {HTMLElement} root @param {AbortSignal} signal @param {Caller} caller */
async function showPlace(root, signal, caller) {
  const [, key, id, search] = /^#?\/?([^/?]*)\/?([^?]*)(.*)$/s.exec(location.hash) ?? [];
  const view = { root, signal, caller, id: decoded(id), options: new URLSearchParams(search) };
  if (isAtLink()) return showLink(view);
  const sections = sectionsOf(caller);
  const place = sections.flatMap(({ places }) => places).find((each) => !key || each.key === key);
  showMasthead(sections, place, [name(caller.name), button("Sign out", leave, { class: "quiet" })]);
  const show = (id && place?.one) || place?.all;
  if (show) return show(view);
  const advice = sections.length
    ? "There is no such view for this token. Choose one above."
    : "This token has neither the scope work, to review, nor observe. Sign in with another.";
  fill(root, heading("Nothing to show"), empty(advice));
}

/** Ends the view that is shown, and returns the empty root of the next. */
function clearView() {
  const root = h("div", { class: "awaited" });
  visit.abort();
  visit = new AbortController();
  document.querySelector("dialog")?.close();
  update(part("trouble"));
  fill(part("view"), root);
  return root;
}

/** @param {string} why Said above the sign-in form. */
async function navigate(why = "") {
  takeTokenFromAddress();
  const arrive = leavePosition();
  const root = clearView();
  const { signal } = visit;
  const token = currentToken();
  if (known?.token !== token) known = null;
  if (!known || isAtLink()) showBareMasthead(wayBack());
  if (token === null) return isAtLink() ? showBrokenLink(root) : showSignIn(root, why, () => navigate());

  try {
    const caller = known?.caller ?? (await callerOf(token));
    if (signal.aborted) return;
    known = { token, caller };
    await showPlace(root, signal, caller);
  } catch (error) {
    const problem = asProblem(error);
    if (signal.aborted) return;
    const again = button("Try again", () => navigate());
    fill(root, heading("Not loaded"), h("p", {}, message(problem.message)), again);
  }
  if (!signal.aborted) arrive(root);
}

watchOtherTabs();
session.addEventListener("refused", () =>
  navigate("The server no longer accepts your token. Sign in again."),
);
session.addEventListener("left", () =>
  isAtLink() ? showBareMasthead() : navigate("You have signed out in another tab."),
);
addEventListener("hashchange", () => navigate());
// A page that the browser keeps for Back may next be shown to someone else, so it is kept empty.
addEventListener("pagehide", clearView);
addEventListener("pageshow", ({ persisted }) => persisted && navigate());
rememberScroll();
dropOldDrafts();
navigate();
shareViewing(() => navigate());
