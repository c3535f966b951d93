// The views that an address can name, and which of them a caller may see.

import { showBoard } from "./board.js";
import { showEffects } from "./effects.js";
import { showEvidence } from "./evidence.js";
import { showHandoff } from "./handoff.js";
import { showHandoffs } from "./handoffs.js";
import { showHistory } from "./history.js";
import { showInbox } from "./inbox.js";
import { showItem } from "./item.js";
import { showOverview } from "./overview.js";
import { showReview } from "./review.js";

/** @typedef {(view: import("./view.js").View) => Promise<void>} Show */

/**
 * @typedef {object} Place
 * @property {string} key Its name in the address.
 * @property {string} [title] Its name within its section, if that has a navigation of its own.
 * @property {Show} [all]
 * @property {Show} [one] For an address with an id.
 */

/** @typedef {{title: string, scope: string, places: Place[]}} Section */

/**
 * A section opens at its first place, and the first that a caller may see is its home.
 * @type {Section[]}
 */
const SECTIONS = [
  {
    title: "Board",
    scope: "observe",
    places: [
      { key: "board", all: showBoard },
      { key: "items", one: showItem },
    ],
  },
  { title: "Inbox", scope: "work", places: [{ key: "reviews", all: showInbox, one: showReview }] },
  {
    title: "Operator",
    scope: "observe",
    places: [
      { key: "overview", title: "Overview", all: showOverview },
      { key: "handoffs", title: "Handoffs", all: showHandoffs, one: showHandoff },
      { key: "effects", title: "Effects", all: showEffects },
      { key: "evidence", title: "Evidence", all: showEvidence, one: showHistory },
    ],
  },
];

/** @param {import("./replies.js").Caller} caller */
export function sectionsOf(caller) {
  return SECTIONS.filter(({ scope }) => caller.scopes.includes(scope));
}
