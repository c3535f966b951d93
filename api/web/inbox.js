// The reviews that wait for this caller.

/** @import { Review } from "./replies.js" */
import { list, path } from "./api.js";
import { fill, h } from "./dom.js";
import { hasDraft } from "./drafts.js";
import { size } from "./format.js";
import { heading, live } from "./view.js";
import { badge, empty, name, pager, table, when } from "./widgets.js";

/** @param {Review} review */
export function reviewAddress(review) {
  return path`#/reviews/${review.attempt_id}`;
}

/** @param {import("./view.js").View} view */
export function showInbox(view) {
  const region = h("div");
  fill(view.root, heading("Inbox"), region);

  /** @param {Review} review */
  const row = (review) => ({
    key: review.attempt_id,
    cells: [
      [
        h("a", { href: reviewAddress(review) }, name(review.resource_id)),
        hasDraft(view.caller, review) && [" ", badge("draft")],
      ],
      name(review.task_or_gate),
      size(review.question_bytes),
      when(review.claimed_at),
      when(review.expires_at),
    ],
  });

  return live(view, region, async () => {
    const { items, next } = await list("reviews", { cursor: view.options.get("cursor") });
    return [
      items.length
        ? table(["Text", "Gate", "Size", "Arrived", "Due"], items.map(row))
        : empty("Nothing is waiting for you. New reviews appear here by themselves."),
      pager("#/reviews", view.options, next),
    ];
  })();
}
