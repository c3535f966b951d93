// How a review is laid out: the text, beside its instructions, its rubric and the answer.

/** @import { Packet } from "./replies.js" */
import { h, update } from "./dom.js";
import { reader, watchSelection } from "./reader.js";
import { button, empty, name, outline, person, section, when } from "./widgets.js";

/** The members of a question that have a place of their own, or say nothing to a person. */
const PLACED = ["v", "instructions", "rubric", "input", "return_contract", "independent_gate"];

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
 * Where the answer is below the text, goes down to it, and back to the place left. It takes a selected
 * passage along, if the form has just one place for it.
 * @param {HTMLElement} form
 * @param {AbortSignal} signal
 */
function shuttle(form, signal) {
  let place = 0;
  let isAtForm = false;
  const element = button("", go, { class: "shuttle" });
  function quoting() {
    const buttons = form.querySelectorAll(".has-quotation:not([inert]) .quoting");
    return buttons.length === 1 && buttons[0] instanceof HTMLElement ? buttons[0] : null;
  }
  function go() {
    if (isAtForm) return scrollTo(0, place);
    place = scrollY;
    form.scrollIntoView();
    form.querySelector("h2")?.focus();
    quoting()?.click();
  }
  function relabel() {
    update(element, isAtForm ? "↑ Text" : quoting() ? "↓ Quote this" : "↓ Answer");
  }
  const observer = new IntersectionObserver(
    (entries) => {
      isAtForm = entries[entries.length - 1].isIntersecting;
      relabel();
    },
    { rootMargin: "0px 0px -30% 0px" },
  );
  observer.observe(form);
  signal.addEventListener("abort", () => observer.disconnect());
  return { element, relabel };
}

/**
 * @template {{element: HTMLElement}} Form
 * @param {Packet} packet
 * @param {string | null} reviewer The name that was typed at a link.
 * @param {(quotation: () => import("./reader.js").Quotation | null) => Form} makeForm
 * @param {AbortSignal} signal
 */
export function layOut(packet, reviewer, makeForm, signal) {
  const input = packet.question.get("input");
  const content =
    input === undefined ? empty("This task has no text. Follow its instructions.") : reader(input);
  const text = h("article", { "aria-label": "The text" }, content);

  /** @type {import("./reader.js").Quotation | null} */
  let quotation = null;
  const form = makeForm(takeQuotation);
  const mover = shuttle(form.element, signal);

  /** @param {typeof quotation} selected */
  function offer(selected) {
    quotation = selected;
    form.element.classList.toggle("has-quotation", selected !== null);
    mover.relabel();
  }

  function takeQuotation() {
    const taken = quotation;
    offer(null);
    return taken;
  }

  watchSelection(text, offer, signal);

  const signature = reviewer !== null && [" · answering as ", person({ reviewer, attested_by: "declared" })];
  const header = h(
    "header",
    {},
    h("h1", { tabindex: "-1" }, name(packet.resource_id)),
    h("p", { class: "hint" }, name(packet.gate), " · due ", when(packet.expires_at), signature),
  );
  const side = h("div", { class: "side" }, brief(packet), form.element);
  return { form, element: h("div", { class: "review" }, header, text, side, mover.element) };
}
