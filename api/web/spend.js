// What each session has spent, and which are stopped by their caps.

/** @import { Budget } from "./replies.js" */
import { get, query } from "./api.js";
import { h } from "./dom.js";
import { amountText, costText, count, counted, shellWord } from "./format.js";
import { badge, empty, name, pager, section, table } from "./widgets.js";

const PAGE_SIZE = "50";
const NEARLY_SPENT = 0.9;

/** A cap on a token is kept as that of a session with such a name. @param {string} session */
function isToken(session) {
  return session.startsWith("token/");
}

/** @param {Budget} budget */
function howToRaise({ session_id, cap }) {
  // The command replaces the whole cap, so it names each part that there is.
  const parts = [cap.usd !== null && "DOLLARS", cap.tokens !== null && "Ntokens"].filter(Boolean);
  return [
    "Its work waits, as the next call could pass the cap. ",
    isToken(session_id) ? "An admin can raise it with " : "Raise it with ",
    h("code", {}, `bailiff budget ${shellWord(session_id)} ${parts.join(" ")}`),
  ];
}

/** @param {Budget} budget */
function capCell(budget) {
  const { spent, cap, is_stopped } = budget;
  const shares = /** @type {const} */ (["usd", "tokens"]).flatMap((unit) => {
    const limit = cap[unit];
    return limit === null ? [] : [limit ? (spent[unit] ?? 0) / limit : 1];
  });
  if (!shares.length) return "none";
  const share = Math.max(...shares);
  const tone = is_stopped ? "stopped" : share >= NEARLY_SPENT ? "warn" : "";
  return [
    amountText(cap),
    is_stopped && [" ", badge("stopped")],
    h("meter", { class: `share ${tone}`, value: String(share), "aria-label": "Share spent" }),
    is_stopped && h("small", { class: "remedy" }, howToRaise(budget)),
  ];
}

/** @param {Budget} budget */
function spendRow(budget) {
  const { session_id, spent, reserved, unpriced_calls: unpriced } = budget;
  const href = `#/handoffs${query({ source_session_id: session_id })}`;
  return {
    key: session_id,
    cells: [
      isToken(session_id)
        ? [name(session_id), h("small", {}, "this token, in all its sessions")]
        : h("a", { href }, name(session_id)),
      [costText(spent), unpriced > 0 && h("small", {}, `${counted(unpriced, "call")} without a price`)],
      reserved.usd || reserved.tokens ? costText(reserved) : "nothing",
      capCell(budget),
    ],
  };
}

/** The page that the address names. @param {URLSearchParams} options */
export async function spendSection(options) {
  const offset = options.get("cursor");
  /** @type {{budgets: Budget[], total: number}} */
  const { budgets, total } = await get("/v1/budgets", { offset, limit: PAGE_SIZE });
  const end = Number(offset) + budgets.length;
  const range = `Rows ${count(Number(offset) + 1)} to ${count(end)} of ${count(total)}`;
  return section(
    "Spend",
    budgets.length > 0 &&
      budgets.length < total &&
      h("p", { class: "hint" }, `${range}: any that are stopped, then those that have spent most.`),
    budgets.length
      ? table(["Session", "Spent", "Reserved", "Cap"], budgets.map(spendRow))
      : empty(total ? "There are no more sessions." : "No session has spent anything."),
    pager("#/overview", options, end < total ? String(end) : null),
  );
}
