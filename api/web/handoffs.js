// The list of handoffs, newest first. Its filters and its page are in the address.

/** @import { Present } from "./outdated.js" */
/** @import { Handoff } from "./replies.js" */
import { list, path, query } from "./api.js";
import { callEach } from "./batch.js";
import { fill, h } from "./dom.js";
import { count, counted, withLocalTimes, words } from "./format.js";
import { appealMark, verdictOf } from "./outcome.js";
import { isOutdated, itemsOf, outdatedMark } from "./outdated.js";
import { votesOf } from "./panel.js";
import { heading, live } from "./view.js";
import { badge, button, empty, handoffLink, name, pager, table, when } from "./widgets.js";

export const STATES = {
  queued: "waiting for a worker",
  leased: "being answered",
  validated: "result not yet taken",
  consumed: "result taken",
  failed: "out of attempts",
  cancelled: "stopped by a caller",
};

const FILTERS = {
  name_part: "Part of a name",
  task_or_gate: "Gate",
  source_session_id: "Session",
};
const PAGE_SIZE = "50";

/** @param {Handoff} handoff @param {Present} [item] */
function row(handoff, item) {
  const { waiting, panel } = handoff;
  return {
    key: handoff.handoff_id,
    cells: [
      handoffLink(handoff.handoff_id, handoff.resource_id),
      [name(handoff.task_or_gate), panel && h("small", {}, "panel")],
      name(handoff.source_session_id),
      [
        badge(handoff.state),
        waiting && h("small", { title: withLocalTimes(waiting.reason) }, words(waiting.cause)),
      ],
      [
        verdictOf(handoff, item),
        isOutdated(handoff, item) && outdatedMark(item),
        appealMark(handoff, item),
        handoff.flags.map((flag) => h("small", {}, words(flag))),
      ],
      panel ? counted(votesOf(panel).length, "vote") : count(handoff.attempts.length),
      when(handoff.created_at),
    ],
  };
}

/**
 * These handoffs as they are now, also those that `listed` no longer has.
 * @param {string[]} ids
 * @param {Handoff[]} listed
 * @returns {Promise<Handoff[]>}
 */
async function present(ids, listed) {
  const left = ids.filter((id) => !listed.some(({ handoff_id }) => handoff_id === id));
  const bodies = left.map((handoff_id) => ({ handoff_id, brief: true }));
  const all = [...listed, ...(await callEach("get_handoff", bodies))];
  return ids.map((id) => all.find(({ handoff_id }) => handoff_id === id));
}

/** @param {Record<string, string | null>} filters */
function stateLinks(filters) {
  const links = [null, ...Object.keys(STATES)].map((state) => {
    const href = `#/handoffs${query({ ...filters, state })}`;
    const attributes = { href, id: `state-${state}`, "aria-current": state === filters.state && "true" };
    return h("a", attributes, state ?? "all");
  });
  return h("nav", { class: "chips", "aria-label": "States" }, links);
}

/** @param {Record<string, string | null>} filters */
function seatsLink(filters) {
  const href = `#/handoffs${query({ ...filters, seats: filters.seats ? null : "shown" })}`;
  return h("a", { href, id: "seats" }, filters.seats ? "Hide panels' seats" : "Show panels' seats");
}

/** @param {string} id @param {string} title @param {string | null} value */
function filterField(id, title, value) {
  const input = h("input", {
    id,
    name: id,
    type: "search",
    value: value ?? "",
    autocapitalize: "off",
    spellcheck: "false",
  });
  return h("div", { class: "field" }, h("label", { for: id }, title), input);
}

/**
 * A form that leads to an address.
 * @param {(values: Record<string, string>) => string} addressOf
 * @param {HTMLElement[]} content
 */
function finder(addressOf, ...content) {
  /** @param {Event} event */
  function submit(event) {
    event.preventDefault();
    const inputs = [...form.querySelectorAll("input")];
    location.hash = addressOf(Object.fromEntries(inputs.map((input) => [input.name, input.value.trim()])));
  }
  const form = h("form", { submit }, content);
  return form;
}

/** @param {Record<string, string | null>} filters */
function finders(filters) {
  return h(
    "div",
    { class: "finders" },
    finder(
      (values) => `#/handoffs${query({ ...filters, ...values })}`,
      ...Object.entries(FILTERS).map(([id, title]) => filterField(id, title, filters[id])),
      h("button", { id: "filter" }, "Filter"),
    ),
    finder(
      ({ id }) => path`#/handoffs/${id}`,
      filterField("id", "Handoff id", null),
      h("button", {}, "Open"),
    ),
  );
}

/** @param {import("./view.js").View} view */
export function showHandoffs(view) {
  const { options } = view;
  const filters = Object.fromEntries(
    ["state", "seats", ...Object.keys(FILTERS)].map((key) => [key, options.get(key)]),
  );
  const { seats, ...narrowing } = filters;
  // A seat's gate is GATE#SEAT, so whoever names one wants seats.
  const namesSeats = filters.task_or_gate?.includes("#");
  const without_seats = seats || namesSeats ? null : "true";
  const request = {
    ...narrowing,
    without_seats,
    newest_first: "true",
    limit: PAGE_SIZE,
    cursor: options.get("cursor"),
  };
  const region = h("div", { tabindex: "-1" });
  const renewing = button("The list has changed. Refresh", renew, { class: "quiet", hidden: true });
  /** @type {{ids: string[], next: string | null} | undefined} */
  let shown;

  // Rows change in place, but come and go only on request, lest a click land on another.
  const refresh = live(view, region, async () => {
    const page = await list("handoffs", request);
    const listed = page.items.map(({ handoff_id }) => handoff_id);
    if (!shown?.ids.length) shown = { ids: listed, next: page.next };
    const { ids, next } = shown;
    const handoffs = await present(ids, page.items);
    const itemOf = await itemsOf(handoffs.filter(({ result }) => result));
    renewing.hidden = listed.length === ids.length && ids.every((id) => listed.includes(id));
    const isNarrowed = options.has("cursor") || Object.values(narrowing).some(Boolean);
    return [
      handoffs.length
        ? table(
            ["Resource", "Gate", "Session", "State", "Verdict", "Attempts", "Submitted"],
            handoffs.map((each) => row(each, itemOf(each))),
          )
        : empty(isNarrowed ? "No handoff matches." : "Nothing has been submitted yet."),
      pager("#/handoffs", options, next),
    ];
  });

  function renew() {
    shown = undefined;
    region.focus({ preventScroll: true });
    refresh();
  }

  const top = h("header", { class: "title" }, heading("Handoffs"), renewing);
  const choices = h("div", { class: "sieve" }, stateLinks(filters), !namesSeats && seatsLink(filters));
  fill(view.root, top, finders(filters), choices, region);
  return refresh();
}
