// Saves and checks bundles. Their text passes through untouched, as a rounded number would fail the check.

/** @import { Child } from "./dom.js" */
/** @import { Audit } from "./replies.js" */
import { asProblem, getText, postBlob } from "./api.js";
import { ask } from "./dialog.js";
import { fill, h } from "./dom.js";
import { decode } from "./encodings.js";
import { counted, shellWord } from "./format.js";
import { announce } from "./view.js";
import { handoffLink, message, name } from "./widgets.js";

/** The most that a request may hold, less room for the wrapping. */
const MOST_CHECKED_BYTES = 16 * 1024 * 1024 - 64;
/** UTF-32 takes up to this many times the room of what is sent. */
const WIDEST_ENCODING = 4;
const LONGEST_FILE_STEM = 60;
/** A browser may not begin to save at once. */
const SAVING_MS = 60_000;

/** @param {string} text @param {string} id */
function save(text, id) {
  const stem = [...id.replace(/[^\p{L}\p{N}]+/gu, "-")].slice(0, LONGEST_FILE_STEM).join("");
  const href = URL.createObjectURL(new Blob([text], { type: "application/json" }));
  h("a", { href, download: `bundle-${stem}.json` }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}

/** Saves nothing unless one reply holds it all. @param {"session" | "resource"} kind @param {string} id */
export async function downloadBundle(kind, id) {
  /** @param {Child} content */
  const explain = (content) => ask("Nothing was saved", content, {}, "Close");
  let text;
  try {
    text = await getText("/v1/export", { [`${kind}_id`]: id });
  } catch (error) {
    return explain(h("p", {}, message(asProblem(error).message)));
  }
  const { next_cursor: next, handoffs } = JSON.parse(text);
  if (next !== null) {
    return explain([
      h("p", {}, `This ${kind} has more evidence than one reply holds. This command writes all of it:`),
      h("pre", {}, `bailiff export --${kind} ${shellWord(id)} > bundle.json`),
    ]);
  }
  if (!handoffs.length) return explain(h("p", {}, `No handoff was found for the ${kind} `, name(id), "."));
  save(text, id);
  announce(`The bundle holds ${counted(handoffs.length, "handoff")}.`);
}

/** @param {string} tone @param {string} title @param {Child[]} content */
function finding(tone, title, ...content) {
  return h("div", { class: `notice ${tone}` }, h("strong", {}, `${title} `), content);
}

/** @param {Audit} audit @param {Record<string, unknown>} bundle */
function report(audit, { is_whole: isWhole, bundle_hash: hash }) {
  if (audit.ok) {
    const counts = [
      counted(audit.handoffs, "handoff"),
      counted(audit.results, "result"),
      counted(audit.receipts, "receipt"),
      counted(audit.journal_entries, "journal entry", "journal entries"),
    ];
    return finding(
      "positive",
      "The bundle is sound.",
      `${counts.join(", ")}.`,
      !isWhole &&
        " It is only a part of an export, so it was not checked for missing handoffs, nor were its tallies.",
      h("div", {}, h("code", {}, String(hash))),
    );
  }
  const faults = audit.faults.map(({ handoff_id: id, detail }) =>
    h("li", {}, id === null ? "The bundle" : handoffLink(id), ": ", message(detail)),
  );
  return finding(
    "bad",
    "The bundle is damaged.",
    `${counted(audit.fault_count, "fault")}:`,
    h("ul", {}, faults),
  );
}

/** @param {File} file */
async function check(file) {
  /** @param {string} why */
  const unchecked = (why) => finding("warn", "Not checked.", message(why));
  const tooLarge = "It is too large to send. Use `bailiff check FILE`.";
  if (file.size > WIDEST_ENCODING * MOST_CHECKED_BYTES) return unchecked(tooLarge);
  const bytes = await file.arrayBuffer().catch(() => null);
  if (!bytes) return unchecked("The browser could not read this file.");
  const text = decode(bytes);
  if (text === null) {
    return unchecked(
      "This file is not UTF-8, nor UTF-16 or UTF-32 with a byte order mark. " +
        "Use `bailiff check FILE --encoding NAME`.",
    );
  }
  const sent = new Blob([text]);
  if (sent.size > MOST_CHECKED_BYTES) return unchecked(tooLarge);
  let bundle;
  try {
    bundle = JSON.parse(text);
  } catch {
    return unchecked("This file cannot be read as JSON. It is not a bundle, or it was cut short or changed.");
  }
  try {
    return report(await postBlob("/v1/bundle-checks", new Blob(['{"bundle":', sent, "}"])), bundle);
  } catch (error) {
    return unchecked(asProblem(error).message);
  }
}

/** A field that checks the file that is chosen in it. */
export function bundleChecker() {
  const input = h("input", { id: "bundle", type: "file", accept: ".json,application/json", change });
  const outcome = h("div", { "aria-live": "polite" });
  let turns = 0;

  async function change() {
    const file = input.files?.[0];
    if (!file) return;
    const turn = ++turns;
    // Or choosing the same file again, once it has changed, would do nothing.
    input.value = "";
    fill(outcome, h("p", { class: "hint" }, "Checking…"));
    const found = await check(file);
    if (turn === turns) fill(outcome, h("p", {}, name(file.name)), found);
  }

  return [h("div", { class: "field" }, h("label", { for: input.id }, "Bundle file"), input), outcome];
}
