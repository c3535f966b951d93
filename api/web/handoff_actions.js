// What an operator can do to one handoff.

/** @import { Caller, Handoff } from "./replies.js" */
import { Problem, asProblem, path, post, requestKey } from "./api.js";
import { ask } from "./dialog.js";
import { h } from "./dom.js";
import { exactTime } from "./format.js";
import { hasSealedVote } from "./outcome.js";
import { announce } from "./view.js";
import { button, name } from "./widgets.js";

/** @param {string} title @param {HTMLElement} input */
function field(title, input) {
  return h("div", { class: "field" }, h("label", { for: input.id }, title), input);
}

/** Moves to a field that must be filled in. @param {HTMLElement} input @param {string} detail */
function lacking(input, detail) {
  input.focus();
  return new Problem(400, { detail });
}

/** @param {Handoff} handoff */
function retry({ handoff_id, panel, target_worker_class: present }) {
  const request_key = requestKey();
  const input = h("input", { id: "worker-class", value: present, autocapitalize: "off" });
  const content = panel
    ? h("p", {}, "Each seat that has not voted is queued again. To change a seat's class, retry that seat.")
    : [
        h("p", {}, "The same question is queued again, with a fresh count of attempts."),
        field("Worker class", input),
      ];
  async function Retry() {
    const chosen = input.value.trim();
    const target_worker_class = chosen && chosen !== present ? chosen : null;
    await post(path`/v1/handoffs/${handoff_id}/retry`, { target_worker_class, request_key });
    announce("The handoff is queued again.");
  }
  return ask("Retry this handoff?", content, { Retry });
}

/** @param {Handoff} handoff */
function cancel({ handoff_id, resource_id }) {
  const request_key = requestKey();
  const content = h(
    "p",
    {},
    "Work on ",
    name(resource_id),
    " stops, and any running attempt ends. A retry can queue it again.",
  );
  return ask("Cancel this handoff?", content, {
    async "Cancel the handoff"() {
      await post(path`/v1/handoffs/${handoff_id}/cancel`, { request_key });
      announce("The handoff is cancelled.");
    },
  });
}

/** @param {Handoff} handoff */
function appeal({ handoff_id, panel, target_worker_class: present }) {
  const reason = h("textarea", { id: "reason", rows: "4", dir: "auto" });
  const input = h("input", { id: "worker-class", value: panel ? "" : present, autocapitalize: "off" });
  const content = [
    h(
      "p",
      {},
      "The same question is asked at a new gate, and this verdict stands in the record. ",
      "Your name and reason are recorded, and the reviewer sees neither.",
    ),
    field("Reason", reason),
    field("Worker class", input),
  ];
  async function Appeal() {
    const target_worker_class = input.value.trim() || null;
    if (!reason.value.trim()) throw lacking(reason, "Say why the verdict is appealed.");
    if (panel && !target_worker_class) throw lacking(input, "Name the worker class that hears the appeal.");
    const url = path`/v1/handoffs/${handoff_id}/appeal`;
    const { ignored } = await post(url, { reason: reason.value, target_worker_class });
    announce(
      ignored.length ? "This verdict was appealed already, and that appeal stands." : "The appeal is lodged.",
    );
  }
  return ask("Appeal against this verdict?", content, { Appeal });
}

/** @param {Handoff} handoff */
async function shareLink({ handoff_id }) {
  let link;
  try {
    link = await post(path`/v1/handoffs/${handoff_id}/link`);
  } catch (error) {
    return announce(asProblem(error).message);
  }
  const input = h("input", { id: "link", readonly: true, value: link.url });
  input.addEventListener("focus", () => input.select());
  const content = [
    h("p", {}, `Whoever has it can read and answer this one review, until ${exactTime(link.expires_at)}.`),
    field("Link", input),
  ];
  const Copy = () =>
    navigator.clipboard.writeText(input.value).then(
      () => announce("The link is copied."),
      () => announce("The browser did not allow copying. Select the link, and copy it yourself."),
    );
  // A page that came over plain HTTP has no clipboard.
  return ask("A link for a reviewer", content, isSecureContext ? { Copy } : {}, "Close");
}

/**
 * The buttons for what this caller may do now.
 * @param {Caller} caller
 * @param {() => Handoff} current
 * @param {() => unknown} then
 */
export function actionsFor({ scopes }, current, then) {
  const { state, result, attempts, semantic, seat_of: panelId, appealed_as: appealed, pruned_at } = current();
  if (pruned_at || hasSealedVote(current())) return [];
  const mayChange = !result && scopes.includes("manage");
  const mayAppeal = result && semantic && panelId === null && !appealed && scopes.includes("manage");
  const isWithPerson = state === "leased" && attempts.at(-1)?.provenance.transport === "human";
  /** @param {string} text @param {(handoff: Handoff) => Promise<void>} action */
  const offer = (text, action) => button(text, () => action(current()).then(then));
  return [
    isWithPerson && scopes.includes("relay") && offer("Link for a reviewer…", shareLink),
    mayChange && state !== "leased" && offer("Retry…", retry),
    mayChange && state !== "cancelled" && offer("Cancel…", cancel),
    mayAppeal && offer("Appeal…", appeal),
  ];
}
