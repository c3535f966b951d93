// The reviewer's answer: its draft, its check, and its sending.

/** @import { Fault } from "./check.js" */
/** @import { Json } from "./json.js" */
/** @import { Caller, Completed, Packet } from "./replies.js" */
import { asProblem, path, post } from "./api.js";
import { ask } from "./dialog.js";
import { fill, h, update } from "./dom.js";
import { dropDraft, loadDraft, saveDraft } from "./drafts.js";
import { Editor } from "./editor.js";
import { stepsOf, write } from "./json.js";
import { button, message, outline } from "./widgets.js";

/**
 * A reason of the server's begins with a pointer, if one member is at fault.
 * @param {string} reason
 * @returns {Fault}
 */
function faultOf(reason) {
  const [, pointer, rest] = /^(\/\S*) (.*)$/s.exec(reason) ?? [];
  return pointer ? { path: stepsOf(pointer), message: `This ${rest}.` } : { path: [], message: reason };
}

/** @param {string} name */
function nameField(name) {
  const input = h("input", {
    id: "reviewer",
    value: name,
    autocomplete: "name",
    maxlength: "200",
    dir: "auto",
    required: true,
    pattern: ".*\\S.*",
  });
  const hint = h("p", { class: "hint" }, "It is recorded with your answer.");
  return {
    input,
    element: h("div", { class: "field" }, h("label", { for: input.id }, "Your name"), hint, input),
  };
}

/**
 * @param {Caller} caller
 * @param {Packet} packet
 * @param {() => import("./reader.js").Quotation | null} quotation
 * @param {(result: Completed) => void} onAnswered
 */
export function answerForm(caller, packet, quotation, onAnswered) {
  const contract = packet.question.get("return_contract") ?? true;
  const draft = loadDraft(caller, packet);
  const editor = new Editor(contract, quotation, draft);
  const signature = caller.attempt_id === null ? null : nameField(draft?.reviewer ?? "");
  const summary = h("div", { class: "notice bad", role: "alert" });
  const saved = h("span", { class: "hint" }, draft && "Draft restored");
  const toggling = button("", toggle, { class: "quiet", hidden: !editor.hasForm });
  const contractView = h(
    "details",
    {},
    h("summary", {}, "The contract"),
    h("pre", {}, write(contract, "  ")),
  );
  /** Once a check has failed, its marks follow the typing. */
  let isChecking = false;

  /** @param {string} lead @param {Fault[]} faults */
  function report(lead, faults, options = {}) {
    const lines = editor
      .mark(faults, options)
      .map(({ path, message }) =>
        h("li", {}, path.length > 0 && [h("code", {}, `/${path.join("/")}`), " "], message),
      );
    update(summary, faults.length > 0 && [lead, lines.length > 0 && h("ul", {}, lines)]);
  }

  function check(options = {}) {
    const { output, faults } = editor.read();
    isChecking = faults.length > 0;
    report("Not sent yet: the answer needs a change.", faults, options);
    return isChecking ? undefined : output;
  }

  function save() {
    const reviewer = signature?.input.value ?? "";
    const isSaved = saveDraft(caller, packet, { text: editor.text, isRaw: editor.isRaw, reviewer });
    update(saved, isSaved ? "Draft saved in this browser" : "This browser has no room for the draft");
  }

  function showMode() {
    fill(toggling, editor.isRaw ? "Use the form" : "Edit as JSON");
    contractView.hidden = contract === true || !editor.isRaw;
  }

  function toggle() {
    isChecking = false;
    report("This cannot be shown as a form.", editor.toggle());
    showMode();
    save();
  }

  /**
   * The result, or the faults that the server found.
   * @param {Json} output
   * @returns {Promise<Completed | Fault[]>}
   */
  async function send(output) {
    /** @type {Record<string, Json>} */
    const body = { fingerprint: packet.fingerprint, output };
    if (signature) body.reviewer = signature.input.value.trim();
    try {
      const result = await post(path`/v1/reviews/${packet.attempt_id}/answer`, body);
      dropDraft(caller, packet);
      return result;
    } catch (error) {
      const problem = asProblem(error);
      if (problem.code !== "semantic_invalid") throw problem;
      return problem.reasons.map(faultOf);
    }
  }

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    const output = check({ focus: true });
    if (output === undefined || !form.reportValidity()) return;
    /** @type {Promise<Completed | Fault[]> | undefined} */
    let sending;
    const content = [h("p", {}, "Once it is accepted, it cannot be changed."), outline(output)];
    await ask("Send this answer?", content, { Send: () => (sending = send(output)) });
    // The dialog can be closed while the answer is on its way.
    const outcome = await sending?.catch((error) => fill(summary, message(asProblem(error).message)));
    if (Array.isArray(outcome)) {
      report("The server refused the answer. Change it, and send it again.", outcome, { focus: true });
    } else if (outcome) onAnswered(outcome);
  }

  function input() {
    save();
    if (isChecking) check();
  }

  const form = h(
    "form",
    { class: "answer", "aria-label": "Your answer", novalidate: true, submit, input },
    h("header", {}, h("h2", { tabindex: "-1" }, "Your answer"), toggling),
    editor.element,
    contractView,
    signature?.element,
    summary,
    h("div", { class: "actions" }, h("button", { class: "primary" }, "Send answer…"), saved),
  );
  showMode();
  return form;
}
