// Sends an answer, once it has been shown as it will be recorded.

/** @import { Json } from "./json.js" */
/** @import { Completed, Packet } from "./replies.js" */
import { Problem, asProblem, path, post } from "./api.js";
import { ask } from "./dialog.js";
import { fill, h } from "./dom.js";
import { asText } from "./json.js";
import { recap } from "./recap.js";
import { name } from "./widgets.js";

/** The refusals that the form or its review deals with. Any other is told in the dialog. */
const SETTLING = ["semantic_invalid", "lease_lost", "result_hash_conflict"];
const RESEND = "Sending it again is safe: it counts only once.";

/** @param {Json[]} quotes */
function warningOf(quotes) {
  const rows = quotes.map((words) => h("li", {}, name(asText(words))));
  const lead = "These quotes are not in the text. A pass with them is refused, and a reject is flagged.";
  return rows.length > 0 && h("div", { class: "notice warn" }, lead, h("ul", {}, rows));
}

export class Sender {
  /** Says so while an answer that was sent may or may not have been recorded. */
  doubt = h("p", { class: "notice warn" });
  #packet;
  #reviewer;
  #controls;

  /** @param {Packet} packet @param {string | null} reviewer @param {HTMLElement} controls Out of use during a send. */
  constructor(packet, reviewer, controls) {
    this.#packet = packet;
    this.#reviewer = reviewer;
    this.#controls = controls;
  }

  get isSending() {
    return this.#controls.inert;
  }

  /** @param {Json} output @returns {Promise<Completed | Problem>} */
  async #post(output) {
    /** @type {Record<string, Json>} */
    const body = { fingerprint: this.#packet.fingerprint, output };
    if (this.#reviewer !== null) body.reviewer = this.#reviewer;
    this.#controls.inert = true;
    try {
      return await post(path`/v1/reviews/${this.#packet.attempt_id}/answer`, body);
    } catch (error) {
      const problem = asProblem(error);
      if (SETTLING.includes(problem.code ?? "") && this.#controls.isConnected) {
        fill(this.doubt);
        return problem;
      }
      if (problem.status >= 400 && problem.status < 500) throw problem;
      fill(
        this.doubt,
        "The answer that you sent may have been recorded. If so, it stands as it was. ",
        RESEND,
      );
      const detail = `${problem.message} Your answer may have been recorded all the same. ${RESEND}`;
      throw new Problem(problem.status, { detail });
    } finally {
      this.#controls.inert = false;
    }
  }

  /**
   * The result, a refusal of the answer or the review's end. Null if the reviewer went back.
   * @param {Json} contract
   * @param {Json} output
   * @param {Json[]} unfound Its quotes that are not in the text.
   * @returns {Promise<Completed | Problem | null>}
   */
  async confirmAndSend(contract, output, unfound) {
    let outcome = null;
    const signed = this.#reviewer !== null && ["It is recorded under the name ", name(this.#reviewer), ". "];
    const content = [
      h("p", {}, signed, "Once it is accepted, it cannot be changed."),
      warningOf(unfound),
      h(
        "div",
        { class: "recapped", tabindex: "0", role: "region", "aria-label": "What is sent" },
        recap(contract, output),
      ),
    ];
    await ask("Send this answer?", content, { Send: async () => (outcome = await this.#post(output)) });
    return outcome;
  }
}
