// The way to a resource's history, and bundles to take away or to check.

/** @import { Handoff } from "./replies.js" */
import { list, path, query } from "./api.js";
import { bundleChecker, downloadBundle } from "./bundles.js";
import { fill, h } from "./dom.js";
import { heading } from "./view.js";
import { empty, message, name, pager, section } from "./widgets.js";

/** The handoffs that one page of names is taken from. */
const PAGE_SIZE = "100";

/**
 * @param {string} title
 * @param {string} value
 * @param {string} action
 * @param {(text: string) => unknown} act
 */
function textForm(title, value, action, act) {
  const id = title.toLowerCase().replaceAll(" ", "-");
  const input = h("input", { id, value, required: true, autocapitalize: "off", spellcheck: "false" });
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    if (input.value.trim()) act(input.value.trim());
  }
  const field = h("div", { class: "field" }, h("label", { for: id }, title), input);
  return h("form", { class: "inline", submit }, field, h("button", {}, action));
}

/** @param {string} resource */
function historyAddress(resource) {
  return path`#/evidence/${resource}`;
}

/** The resources that have this in their names. If there is just one, it opens. @param {import("./view.js").View} view @param {string} name_part */
async function matches({ options, signal }, name_part) {
  const cursor = options.get("cursor");
  /** @type {{items: Handoff[], next: string | null}} */
  const { items, next } = await list("handoffs", {
    name_part,
    without_seats: "true",
    limit: PAGE_SIZE,
    cursor,
  });
  const names = [...new Set(items.map(({ resource_id }) => resource_id))];
  if (names.length === 1 && !cursor && !next && !signal.aborted) location.replace(historyAddress(names[0]));
  const links = names.map((each) => h("li", {}, h("a", { href: historyAddress(each) }, name(each))));
  return [
    links.length
      ? h("ul", { "aria-label": "Matches" }, links)
      : empty("Nothing with that in its name has been asked about."),
    pager("#/evidence", options, next),
  ];
}

/** @param {import("./view.js").View} view */
export async function showEvidence(view) {
  const [sought, found] = [view.options.get("name_part") ?? "", h("div", { class: "named" })];
  /** @param {string} text */
  const hint = (text) => h("p", { class: "hint" }, message(text));
  const sections = [
    section(
      "A resource's history",
      hint("Each version that was asked about, with its verdicts, and a bundle of it all."),
      textForm("Part of a name", sought, "Show the history", (name_part) => {
        location.hash = `#/evidence${query({ name_part })}`;
      }),
      found,
    ),
    section(
      "A session's bundle",
      hint("One file with every question in full, its attempts, results, receipts and journal entries."),
      textForm("Session", "", "Download the bundle", (id) => downloadBundle("session", id)),
    ),
    section(
      "Check a bundle",
      hint(
        "The server checks the file against its own hashes, as `bailiff check FILE` does. " +
          "That finds damage and careless edits. It does not prove who made the file.",
      ),
      bundleChecker(),
    ),
  ];
  fill(view.root, heading("Evidence"), h("div", { class: "narrow" }, sections));
  if (sought) fill(found, await matches(view, sought));
}
