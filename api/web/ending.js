// What takes a review's place once it is over, for whatever reason.

/** @import { Problem } from "./api.js" */
/** @import { Child } from "./dom.js" */
/** @import { Draft } from "./editor.js" */
/** @import { Completed, Packet } from "./replies.js" */
/** @import { View } from "./view.js" */
import { get } from "./api.js";
import { fill, h } from "./dom.js";
import { tryParse } from "./json.js";
import { leftText, nextButton } from "./next.js";
import { recap } from "./recap.js";
import { announce, heading, live } from "./view.js";
import { name, person, verdictBadge } from "./widgets.js";

/** After a reply that was lost, the form may have been changed since. */
const AS_FIRST_SENT = ", as it was first sent. Any later change was not recorded.";

/** @param {View} view */
function wayOn(view) {
  const region = h("div");
  live(view, region, async () => {
    const inbox = await get("/v1/inbox");
    const back = h("a", { class: "button", href: "#/reviews" }, "Back to the inbox");
    return [
      h("p", {}, leftText(inbox)),
      h("div", { class: "actions" }, inbox.free > 0 && nextButton(view.signal), back),
    ];
  })();
  return region;
}

/** @param {View} view @param {string} title @param {Child} news @param {Child} more */
function showCard(view, title, news, more = null) {
  if (view.signal.aborted) return;
  const top = heading(title);
  const onward = view.caller.attempt_id === null ? wayOn(view) : h("p", {}, "You can close this tab.");
  fill(view.root, h("div", { class: "card lone ending" }, top, h("p", {}, news), onward, more));
  top.focus();
}

/** @param {View} view @param {Packet} packet @param {Completed} result */
export function showAnswered(view, packet, result) {
  if (view.signal.aborted) return announce("Your answer is recorded.");
  showCard(view, "Answer recorded", [
    ["Your answer on ", name(packet.resource_id), " is stored"],
    result.verdict === null ? "." : [": ", verdictBadge(result)],
  ]);
}

/**
 * The server's own words may speak of attempts, which mean nothing to a reviewer.
 * @param {Problem} problem
 * @param {Child} subject
 * @param {boolean} isLink
 * @returns {[string, Child]}
 */
function wordsFor({ ending, answerer }, subject, isLink) {
  const again = isLink
    ? "If it is still wanted, ask for a new link."
    : "If it is asked again, it will be in your inbox.";
  switch (ending) {
    case "voted":
      return ["Already answered", ["Your answer on ", subject, " is stored", AS_FIRST_SENT]];
    case "answered":
      // A name that was typed at a link is not for the next person who opens it.
      return isLink && answerer.attested_by === "declared"
        ? ["Already answered", ["An answer by this link is stored", AS_FIRST_SENT]]
        : [
            "Answered elsewhere",
            [person(answerer), " has answered ", subject, ", so it needs nothing more from you."],
          ];
    case "decided":
      return ["Already decided", ["The panel has decided on ", subject, ", and needs no more votes."]];
    case "expired":
      return ["Review expired", ["The time to answer ", subject, " has run out. ", again]];
    case "withdrawn":
      return ["Review withdrawn", ["Nobody is asked to answer ", subject, " any more. ", again]];
    default:
      return ["No such review", "Nothing waits for you at this address."];
  }
}

/** @param {Packet} packet @param {Draft} draft */
function unsentDraft({ question }, { text }) {
  const content = recap(question.get("return_contract") ?? true, tryParse(text) ?? text);
  return h("details", {}, h("summary", {}, "Your unsent draft"), content);
}

/** @param {View} view @param {Problem} problem @param {Packet} [packet] @param {Draft | null} [draft] */
export function showEnded(view, problem, packet, draft) {
  const subject = packet ? name(packet.resource_id) : "this review";
  const [title, news] = wordsFor(problem, subject, view.caller.attempt_id !== null);
  showCard(view, title, news, packet && draft && unsentDraft(packet, draft));
}
