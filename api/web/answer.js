// The reviewer's answer: it is checked, handed on as a draft at each change, and sent.

/** @import { Draft } from "./editor.js" */
/** @import { Fault } from "./explain.js" */
/** @import { Json } from "./json.js" */
/** @import { Completed, Packet } from "./replies.js" */
import { Problem } from "./api.js";
import { fill, h, update } from "./dom.js";
import { Editor } from "./editor.js";
import { spareComposition } from "./ime.js";
import { write } from "./json.js";
import { Quoter } from "./quoter.js";
import { refusals } from "./refusals.js";
import { placeAt } from "./schema.js";
import { Sender } from "./sending.js";
import { button, name } from "./widgets.js";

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
  const quoter = new Quoter(packet.question.get("input") ?? null, packet.quote_pointers, quotation);
  const editor = new Editor(contract, quoter, draft);
  const controls = h("div");
  const form = h(
    "form",
    { class: "answer", "aria-label": "Your answer", novalidate: true, submit },
    controls,
  );
  const sender = new Sender(packet, reviewer, controls);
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
  let isComposing = false;
  let saves = 0;
  /** @type {(output: Json) => Fault[]} */
  let stillRefused = () => [];

  /** @param {string[]} path */
  function placeOf(path) {
    return editor.isRaw
      ? [h("code", {}, `/${path.join("/")}`), " "]
      : [name(placeAt(contract, path).title), ": "];
  }

  /** @param {string} lead @param {Fault[]} faults */
  function report(lead, faults, options = {}) {
    const lines = editor
      .mark(faults, options)
      .map(({ path, message }) => h("li", {}, path.length > 0 && placeOf(path), message));
    update(summary, faults.length > 0 && [lead, lines.length > 0 && h("ul", {}, lines)]);
  }

  /** The answer, unless the page finds fault with it. What the server refused is its to judge again. */
  function check(options = {}) {
    const { output, faults } = editor.read();
    const refused = output === undefined ? [] : stillRefused(output);
    const lead = refused.length
      ? "The server refused the answer. Change it, and send it again."
      : "Not sent yet: the answer needs a change.";
    isChecking = faults.length + refused.length > 0;
    report(lead, [...faults, ...refused], options);
    return faults.length ? undefined : output;
  }

  async function save() {
    const turn = ++saves;
    saved.ariaBusy = "true";
    const line = await onChange(editor.draft);
    if (turn !== saves) return;
    saved.ariaBusy = "false";
    update(saved, line);
  }

  function showMode() {
    fill(toggling, editor.isRaw ? "Use the form" : "Edit as JSON");
    contractView.hidden = contract === true || !editor.isRaw;
  }

  function toggle() {
    const faults = editor.toggle();
    if (isChecking && !faults.length) check();
    else report("This cannot be shown as a form.", faults);
    isChecking ||= faults.length > 0;
    showMode();
    save();
  }

  /** @param {Event} event */
  async function submit(event) {
    event.preventDefault();
    const output = check({ focus: true });
    if (output === undefined || !form.reportValidity()) return;
    const unfound = quoter.unfound(output).map(({ words }) => words);
    const outcome = await sender.confirmAndSend(contract, output, unfound);
    if (!(outcome instanceof Problem)) return outcome && onAnswered(outcome);
    if (outcome.code !== "semantic_invalid") return onEnded(outcome);
    stillRefused = refusals(contract, output, outcome.reasons);
    check({ focus: true });
  }

  /** What an input method has yet to convert is neither an answer nor a fault. */
  function noteChange() {
    if (isComposing) return;
    save();
    if (isChecking) check();
  }

  /** What is being typed or sent here is newer still, and stays. @param {Draft | null} newer */
  function setDraft(newer) {
    if (isComposing || sender.isSending) return;
    editor.load(newer);
    showMode();
    if (isChecking) check();
  }

  spareComposition(form);
  form.addEventListener("compositionstart", () => (isComposing = true));
  form.addEventListener("compositionend", () => {
    isComposing = false;
    noteChange();
  });
  form.addEventListener("input", (event) => {
    isComposing = event instanceof InputEvent && event.isComposing;
    noteChange();
  });
  fill(
    controls,
    h("header", {}, h("h2", { tabindex: "-1" }, "Your answer"), toggling),
    editor.element,
    contractView,
    sender.doubt,
    summary,
    h("div", { class: "actions" }, h("button", { class: "primary" }, "Send answer…"), saved),
  );
  showMode();
  return { element: form, isSending: () => sender.isSending, setDraft };
}
