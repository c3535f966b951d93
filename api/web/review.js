// One review: the text, beside its instructions, its rubric and the answer.

/** @import { Completed, Packet } from "./replies.js" */
/** @import { View } from "./view.js" */
import { answerForm } from "./answer.js";
import { asProblem, get, list, path } from "./api.js";
import { fill, h } from "./dom.js";
import { dropDraft, loadDraft, saveDraft } from "./drafts.js";
import { reviewAddress } from "./inbox.js";
import { reader, watchSelection } from "./reader.js";
import { heading, setTitle } from "./view.js";
import { button, empty, message, name, outline, section, verdictBadge, when } from "./widgets.js";

/** The members of a question that have a place of their own, or say nothing to a person. */
const PLACED = ["v", "instructions", "rubric", "input", "return_contract", "independent_gate"];

/** @param {View} view @param {string} title @param {import("./dom.js").Child} content */
function showEnd({ root, caller, signal }, title, content) {
  const actions = h("div", { class: "actions" });
  if (signal.aborted) return actions;
  if (caller.attempt_id === null)
    fill(actions, h("a", { class: "button", href: "#/reviews" }, "Back to the inbox"));
  const top = heading(title);
  fill(root, h("div", { class: "card lone" }, top, h("p", {}, content), actions));
  top.focus();
  return actions;
}

/** @param {View} view @param {Packet} packet @param {Completed} result */
async function showAnswered(view, packet, result) {
  const actions = showEnd(view, "Answer recorded", [
    ["Your answer on ", name(packet.resource_id), " is stored"],
    result.verdict === null ? "." : [": ", verdictBadge(result)],
  ]);
  if (view.caller.attempt_id !== null) return fill(actions, "You can close this tab.");
  const waiting = await list("reviews", {}).then(
    ({ items }) => items,
    () => [],
  );
  if (waiting.length) {
    actions.prepend(h("a", { class: "button primary", href: reviewAddress(waiting[0]) }, "Next review"));
  }
}

/** @param {Packet} packet */
function brief({ question, resource_id }) {
  const [instructions, rubric] = [question.get("instructions"), question.get("rubric")];
  const rest = [...question].filter(
    ([key, value]) => !PLACED.includes(key) && !(key === "subject_id" && value === resource_id),
  );
  return h(
    "div",
    { class: "brief" },
    instructions !== undefined && section("Instructions", outline(instructions)),
    rubric !== undefined && section("Rubric", outline(rubric)),
    rest.length > 0 &&
      h(
        "details",
        { open: !question.has("input") },
        h("summary", {}, "More about this question"),
        outline(new Map(rest)),
      ),
  );
}

/**
 * Where the answer is below the text, goes down to it, and back to the place left.
 * @param {HTMLElement} form
 * @param {AbortSignal} signal
 */
function shuttle(form, signal) {
  let place = 0;
  let isAtForm = false;
  const element = button("", go, { class: "shuttle" });
  function go() {
    if (isAtForm) return scrollTo(0, place);
    place = scrollY;
    form.scrollIntoView();
    form.querySelector("h2")?.focus();
  }
  const observer = new IntersectionObserver(
    (entries) => {
      isAtForm = entries[entries.length - 1].isIntersecting;
      fill(element, isAtForm ? "↑ Text" : "↓ Answer");
    },
    { rootMargin: "0px 0px -30% 0px" },
  );
  observer.observe(form);
  signal.addEventListener("abort", () => observer.disconnect());
  return element;
}

/** @param {View} view @param {Packet} packet */
function showPacket(view, packet) {
  const input = packet.question.get("input");
  const content =
    input === undefined ? empty("This task has no text. Follow its instructions.") : reader(input);
  const text = h("article", { "aria-label": "The text" }, content);

  /** @type {import("./reader.js").Quotation | null} */
  let quotation = null;
  const { element: form } = answerForm({
    packet,
    quotation: takeQuotation,
    draft: loadDraft(view.caller, packet),
    reviewer: null,
    async onChange(draft) {
      const isSaved = saveDraft(view.caller, packet, { ...draft, reviewer: "" });
      return isSaved ? "Draft saved in this browser" : "This browser has no room for the draft";
    },
    onAnswered(result) {
      dropDraft(view.caller, packet);
      showAnswered(view, packet, result);
    },
    onEnded: (problem) => showEnd(view, "Review closed", message(problem.message)),
  });

  /** @param {typeof quotation} selected */
  function offer(selected) {
    quotation = selected;
    form.classList.toggle("has-quotation", selected !== null);
  }

  function takeQuotation() {
    const taken = quotation;
    offer(null);
    return taken;
  }

  watchSelection(text, offer, view.signal);

  const header = h(
    "header",
    {},
    h("h1", { tabindex: "-1" }, name(packet.resource_id)),
    h("p", { class: "hint" }, name(packet.task_or_gate), " · due ", when(packet.expires_at)),
  );
  const side = h("div", { class: "side" }, brief(packet), form);
  setTitle(packet.resource_id);
  fill(view.root, h("div", { class: "review" }, header, text, side, shuttle(form, view.signal)));
}

/** @param {View} view */
export async function showReview(view) {
  try {
    const packet = await get(path`/v1/reviews/${view.id}`);
    if (!view.signal.aborted) showPacket(view, packet);
  } catch (error) {
    const problem = asProblem(error);
    if (problem.passes) throw problem;
    showEnd(
      view,
      problem.code === "lease_lost" ? "Review closed" : "No such review",
      message(problem.message),
    );
  }
}
