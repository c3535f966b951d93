// The board: where each item of a gate stands. Its gate, its filters and its page are in the address.
// It loads a page of items at a time. The server reads a gate's items once, and then follows the journal.

/** @import { Board, Gate } from "./replies.js" */
/** @import { View } from "./view.js" */
import { get, query } from "./api.js";
import { judgesSection, ladderSection } from "./board_judges.js";
import { itemRows } from "./board_list.js";
import { legendSign, pictureDrawer } from "./board_picture.js";
import { fill, h, part } from "./dom.js";
import { count, counted } from "./format.js";
import { STANDINGS } from "./standing.js";
import { heading, live } from "./view.js";
import { empty, message, name, pager } from "./widgets.js";

const PAGE_SIZE = "50";
const TYPING_REST_MS = 150;

/** @param {Gate[]} gates @param {string} current */
function gateChooser(gates, current) {
  const links = gates.map(({ task_or_gate: gate, totals }) =>
    h(
      "a",
      { href: `#/board${query({ gate })}`, "data-key": gate, "aria-current": gate === current && "true" },
      name(gate),
      totals.reject > 0 && [" ", h("small", {}, `${count(totals.reject)} rejected`)],
    ),
  );
  return h("nav", { class: "gate-chooser", "aria-label": "Gates", "data-key": "gates" }, links);
}

/** They are the picture's legend too. @param {Board} board @param {URLSearchParams} options */
function totalLinks(board, options) {
  const { task_or_gate: gate, totals, flips, cells } = board;
  const chosen = options.has("flipped") ? "flipped" : options.get("standing");
  /** @param {string | null} key @param {string} title @param {number} number */
  function total(key, title, number) {
    if (!number && ![chosen, "pass", "reject"].includes(key)) return null;
    const isFlips = key === "flipped";
    const filter = { standing: isFlips ? null : key, flipped: isFlips ? "true" : null };
    const href = `#/board${query({ gate, ...filter, name: options.get("name") })}`;
    return h(
      "a",
      { href, "data-key": title, "aria-current": key === chosen && "true" },
      h("strong", {}, count(number)),
      " ",
      h("span", {}, key && legendSign(board, filter.standing), title),
    );
  }
  return h(
    "nav",
    { class: "totals", "aria-label": "Totals", "data-key": "totals" },
    total(null, cells.length === 1 ? "Item" : "Items", cells.length),
    Object.entries(STANDINGS).map(([standing, words]) => total(standing, words.total, totals[standing])),
    total("flipped", "Flipped", flips),
  );
}

/** @param {string} text @param {(text: string) => void} search */
function searchField(text, search) {
  let timer = 0;
  /** @param {Event} event */
  function input(event) {
    clearTimeout(timer);
    // What an input method has yet to convert is no part of any name.
    if (event instanceof InputEvent && event.isComposing) return;
    timer = setTimeout(() => field.isConnected && search(field.value.trim()), TYPING_REST_MS);
  }
  const field = h("input", {
    type: "search",
    value: text,
    "aria-label": "Find by name",
    placeholder: "Find by name",
    maxlength: "200",
    autocomplete: "off",
    autocapitalize: "off",
    spellcheck: "false",
    input,
    compositionend: input,
  });
  return field;
}

/** @param {Board} board @param {URLSearchParams} options @param {(text: string) => void} search */
function listSection(board, options, search) {
  const { items, matches, next_offset: next } = board;
  const offset = Number(options.get("cursor"));
  const range = items.length < matches && `${count(offset + 1)} to ${count(offset + items.length)} of `;
  const nothing = matches ? "The list no longer reaches this page." : "No item matches.";
  return h(
    "section",
    { "aria-label": "Items", "data-key": "items" },
    h(
      "header",
      { class: "list-head" },
      h("h2", { id: "items", tabindex: "-1" }, "Items"),
      h("small", { role: "status" }, items.length > 0 && range, counted(matches, "item")),
      searchField(options.get("name") ?? "", search),
    ),
    items.length ? itemRows(items) : empty(nothing),
    pager("#/board", options, next === null ? null : String(next)),
  );
}

/** @param {URLSearchParams} options @param {string | null} text */
function withName(options, text) {
  const others = [...options].filter(([key]) => key !== "name");
  return new URLSearchParams(text ? [...others, ["name", text]] : others);
}

async function firstSteps() {
  /** @type {{handoffs: Record<string, number>}} */
  const { handoffs } = await get("/v1/overview");
  const hasWork = Object.values(handoffs).some(Boolean);
  const steps = "Run `bailiff run gate.yaml`, and each chapter or row appears here with its verdict.";
  return h(
    "div",
    { class: "empty" },
    h("h2", {}, "No gate has been run yet"),
    h("p", {}, message(`A gate is a rubric, and the texts to check against it. ${steps}`)),
    hasWork &&
      h(
        "p",
        {},
        "Other work has been submitted here. It is on ",
        h("a", { href: "#/overview" }, "the operator's screens"),
        ".",
      ),
  );
}

/** @param {View} view */
export function showBoard(view) {
  const region = h("div", { class: "board", click: followInPlace });
  const drawPicture = pictureDrawer(view);
  let { options } = view;

  /** @param {string} text */
  function search(text) {
    options = withName(options, text);
    options.delete("cursor");
    history.replaceState(history.state, "", `#/board?${options}`);
    refresh();
  }

  /** A filter or another page changes only the list, so the rest stays in sight. @param {Event} event */
  async function followInPlace(event) {
    const link = event.target instanceof Element && event.target.closest(".totals a, .pager a");
    const { ctrlKey, metaKey, shiftKey, altKey } = /** @type {MouseEvent} */ (event);
    if (!(link instanceof HTMLAnchorElement) || ctrlKey || metaKey || shiftKey || altKey) return;
    event.preventDefault();
    const turnsPage = link.closest(".pager") !== null;
    // The link may be older than the last thing typed.
    options = withName(new URLSearchParams(link.hash.replace(/^[^?]*/, "")), options.get("name"));
    history.pushState(null, "", `#/board?${options}`);
    await refresh();
    if (turnsPage && !view.signal.aborted) part("items")?.focus();
  }

  const refresh = live(view, region, async () => {
    const asked = options;
    /** @type {{gates: Gate[]}} */
    const { gates } = await get("/v1/gates");
    if (!gates.length) return firstSteps();
    const gate = asked.get("gate") ?? gates[0].task_or_gate;
    // A gate that is run for the first time must not take the place of the one in sight.
    asked.set("gate", gate);
    if (!gates.some((each) => each.task_or_gate === gate))
      return [gateChooser(gates, gate), empty("No item stands at the gate ", name(gate), ".")];
    /** @type {Board} */
    const board = await get("/v1/board", {
      task_or_gate: gate,
      standing: asked.get("standing"),
      flipped: asked.get("flipped"),
      name_part: asked.get("name"),
      offset: asked.get("cursor"),
      limit: PAGE_SIZE,
    });
    const measures = [judgesSection(board), ladderSection(board)].filter(Boolean);
    return [
      gates.length > 1 ? gateChooser(gates, gate) : h("p", { class: "gate-name" }, "Gate: ", name(gate)),
      totalLinks(board, asked),
      drawPicture(board),
      h(
        "div",
        { class: "board-columns" },
        measures.length > 0 && h("div", { class: "measures", "data-key": "measures" }, measures),
        listSection(board, asked, search),
      ),
    ];
  });

  fill(view.root, heading("Board"), region);
  return refresh();
}
