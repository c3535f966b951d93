// What every view is given, and how it keeps itself up to date.

import { asProblem } from "./api.js";
import { h, part, update, visible } from "./dom.js";
import { message } from "./widgets.js";

/**
 * @typedef {object} View
 * @property {HTMLElement} root Detached once the user has left, so that a late reply shows nowhere.
 * @property {AbortSignal} signal Aborted then.
 * @property {import("./replies.js").Caller} caller
 * @property {string} id What follows the view's name in the address.
 * @property {URLSearchParams} options
 */

const POLL_MS = 4000;
/** A slow server is asked less often: a tab takes at most this share of its time. */
const DUTY = 0.05;
const LONGEST_POLL_MS = 60_000;
const NEWS_MS = 5000;

/** @param {string} title */
export function setTitle(title) {
  document.title = `${visible(title)} · bailiff`;
}

/** A view's heading, where focus starts. @param {string} title */
export function heading(title) {
  setTitle(title);
  return h("h1", { tabindex: "-1" }, title);
}

/** After an action, the button that was pressed may be gone, and the focus with it. @param {View} view */
export function recoverFocus({ root }) {
  if (document.activeElement === document.body) root.querySelector("h1")?.focus({ preventScroll: true });
}

let newsTimer = 0;

/** Says for a moment what an action did. @param {string} text */
export function announce(text) {
  update(part("news"), text);
  clearTimeout(newsTimer);
  newsTimer = setTimeout(() => update(part("news")), NEWS_MS);
}

/**
 * Shows what `load` returns in `region`, now and then again while the page is in sight.
 * A failure that may pass leaves the last content standing.
 * @param {View} view
 * @param {HTMLElement} region
 * @param {() => Promise<import("./dom.js").Child>} load
 * @returns {() => Promise<void>} Loads at once. Call it to begin.
 */
export function live({ signal }, region, load) {
  let timer = 0;
  let turns = 0;
  region.classList.add("awaited");

  async function refresh() {
    clearTimeout(timer);
    if (signal.aborted) return;
    const turn = ++turns;
    const began = performance.now();
    const outcome = await load().then((content) => ({ content }), asProblem);
    if (signal.aborted || turn !== turns) return;

    const passing = !("content" in outcome) && outcome.passes;
    update(part("trouble"), passing && `${outcome.message} Trying again…`);
    if ("content" in outcome) update(region, outcome.content);
    else if (!passing) return update(region, h("p", { class: "notice bad" }, message(outcome.message)));
    const pause = Math.min(Math.max(POLL_MS, (performance.now() - began) / DUTY), LONGEST_POLL_MS);
    timer = setTimeout(refreshIfSeen, passing ? POLL_MS : pause);
  }

  function refreshIfSeen() {
    if (!document.hidden) refresh();
  }

  document.addEventListener("visibilitychange", refreshIfSeen, { signal });
  return refresh;
}
