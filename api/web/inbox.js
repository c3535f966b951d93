// The reviews that wait for this caller.

/** @import { Review } from "./replies.js" */
import { get, list } from "./api.js";
import { fill, h } from "./dom.js";
import { hasDraft } from "./drafts.js";
import { counted, size } from "./format.js";
import { holders } from "./holders.js";
import { leftText, nextButton, reviewAddress } from "./next.js";
import { heading, live } from "./view.js";
import { badge, empty, name, pager, table, when } from "./widgets.js";

/** @param {Review} review */
function holding({ held_by, is_free }) {
  return held_by.length > 0 && [holders(held_by), is_free && h("small", {}, "A seat is still free")];
}

/** @param {Review} review */
async function row(review) {
  return {
    key: review.review_id,
    cells: [
      [
        h("a", { href: reviewAddress(review.attempt_id) }, name(review.resource_id)),
        (await hasDraft(review.review_id)) && [" ", badge("draft")],
      ],
      [name(review.gate), review.seats > 1 && h("small", {}, `${counted(review.seats, "seat")} to fill`)],
      holding(review),
      size(review.question_bytes),
      when(review.claimed_at),
      when(review.expires_at),
    ],
  };
}

/** @param {import("./view.js").View} view */
export function showInbox(view) {
  const region = h("div");
  fill(view.root, heading("Inbox"), region);

  return live(view, region, async () => {
    const cursor = view.options.get("cursor");
    const [inbox, { items, next }] = await Promise.all([get("/v1/inbox"), list("reviews", { cursor })]);
    const rows = await Promise.all(items.map(row));
    const nothing = cursor
      ? "The reviews of this page are done."
      : "Nothing is waiting for you. New reviews appear here by themselves.";
    return [
      inbox.left > 0 &&
        h(
          "div",
          { class: "actions left" },
          inbox.free > 0 && nextButton(view.signal),
          h("span", {}, leftText(inbox)),
        ),
      rows.length ? table(["Text", "Gate", "Opened by", "Size", "Arrived", "Due"], rows) : empty(nothing),
      pager("#/reviews", view.options, next),
    ];
  })();
}
