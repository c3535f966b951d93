// One review, from its opening to its end: its draft, its hold and its answer.

/** @import { Problem } from "./api.js" */
/** @import { Hold, Packet } from "./replies.js" */
/** @import { View } from "./view.js" */
import { answerForm } from "./answer.js";
import { asProblem, get, path } from "./api.js";
import { fill, h, update } from "./dom.js";
import { openDraft } from "./drafts.js";
import { showAnswered, showEnded } from "./ending.js";
import { hold } from "./hold.js";
import { heldNotice } from "./holders.js";
import { layOut } from "./review_layout.js";
import { announce, recoverFocus, setTitle } from "./view.js";

/** @param {View} view @param {Packet} packet @param {string | null} reviewer The name that was typed at a link. */
export async function showPacket(view, packet, reviewer) {
  const drafts = await openDraft(packet, reviewer);
  if (view.signal.aborted) return;
  const ending = new AbortController();
  const signal = AbortSignal.any([view.signal, ending.signal]);
  const notice = h("div", { class: "notice warn held", tabindex: "-1" });
  let wasYours = false;

  const { form, element } = layOut(
    packet,
    reviewer,
    (quotation) =>
      answerForm({
        packet,
        quotation,
        draft: drafts.latest(),
        reviewer,
        onChange: drafts.save,
        onAnswered,
        onEnded,
      }),
    signal,
  );

  /** @param {import("./replies.js").Completed} result */
  async function onAnswered(result) {
    ending.abort();
    await drafts.drop();
    showAnswered(view, packet, result);
  }

  /** @param {Problem} problem */
  async function onEnded(problem) {
    if (view.signal.aborted) return announce("What you sent was not recorded: the review had ended.");
    ending.abort();
    document.querySelector("dialog")?.close();
    if (problem.ending === "voted") await drafts.drop();
    showEnded(view, problem, packet, drafts.latest());
  }

  /** @param {Hold} held */
  function onHold({ is_yours, held_by }) {
    const isLost = !is_yours && !form.element.inert;
    wasYours ||= is_yours;
    const hadFocus = notice.contains(document.activeElement);
    update(
      notice,
      !is_yours && heldNotice(view, held_by, { wasYours, hasDraft: drafts.latest() !== null, takeOver }),
    );
    form.element.inert = !is_yours;
    if (is_yours && hadFocus) recoverFocus(view);
    if (!isLost) return;
    document.querySelector("dialog")?.close();
    // Not on a button, which the next key that is typed would press.
    notice.focus({ preventScroll: true });
  }

  drafts.follow((newer) => {
    form.setDraft(newer);
    announce("This is the newer draft from another tab.");
  }, signal);
  const { takeOver } = hold(packet.attempt_id, { signal, isSending: form.isSending, onHold, onEnded });
  setTitle(packet.resource_id);
  fill(view.root, notice, element);
}

/** Null if the review is over, which has then been said. @param {View} view @returns {Promise<Packet | null>} */
export async function packetOf(view) {
  try {
    const packet = await get(path`/v1/reviews/${view.id}`);
    return view.signal.aborted ? null : packet;
  } catch (error) {
    const problem = asProblem(error);
    if (problem.passes) throw problem;
    showEnded(view, problem);
    return null;
  }
}

/** @param {View} view */
export async function showReview(view) {
  const packet = await packetOf(view);
  if (packet) await showPacket(view, packet, null);
}
