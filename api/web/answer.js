// The reviewer's answer: its draft, its check, and its sending.

/** @import { Problem } from "./api.js" */
/** @import { Fault } from "./check.js" */
/** @import { Draft } from "./editor.js" */
/** @import { Json } from "./json.js" */
/** @import { Completed, Packet } from "./replies.js" */
import { asProblem, path, post } from "./api.js";
import { ask } from "./dialog.js";
import { fill, h, update } from "./dom.js";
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

/**
 * @param {object} options
 * @param {Packet} options.packet Its attempt may change while the form is open.
 * @param {() => import("./reader.js").Quotation | null} options.quotation Takes the selected passage.
 * @param {Draft | null} options.draft
 * @param {string | null} options.reviewer The name that was typed, where no token gives one.
 * @param {(draft: Draft) => Promise<string>} options.onChange Gives a line that says how the draft is kept.
 * @param {(result: Completed) => unknown} options.onAnswered
 * @param {(problem: Problem) => unknown} options.onEnded The review takes no more answers.
 */
export function answerForm({ packet, quotation, draft, reviewer, onChange, onAnswered, onEnded }) {
  const contract = packet.question.get("return_contract") ?? true;
  const editor = new Editor(contract, quotation, draft);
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
  let isSending = false;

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

  async function save() {
    update(saved, await onChange(editor.draft));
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
   * @returns {Promise<Completed | Fault[] | undefined>}
   */
  async function send(output) {
    /** @type {Record<string, Json>} */
    const body = { fingerprint: packet.fingerprint, output };
    if (reviewer !== null) body.reviewer = reviewer;
    isSending = true;
    try {
      return await post(path`/v1/reviews/${packet.attempt_id}/answer`, body);
    } catch (error) {
      const problem = asProblem(error);
      if (problem.code === "semantic_invalid") return problem.reasons.map(faultOf);
      if (problem.code !== "lease_lost" && problem.code !== "result_hash_conflict") throw problem;
      onEnded(problem);
    } finally {
      isSending = false;
    }
  }

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    const output = check({ focus: true });
    if (output === undefined || !form.reportValidity()) return;
    /** @type {Promise<Completed | Fault[] | undefined> | undefined} */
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
    summary,
    h("div", { class: "actions" }, h("button", { class: "primary" }, "Send answer…"), saved),
  );

  /** @param {Draft | null} newer */
  function setDraft(newer) {
    editor.load(newer);
    showMode();
    if (isChecking) check();
  }

  showMode();
  return { element: form, isSending: () => isSending, setDraft };
}
