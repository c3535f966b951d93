// The operator's first view: counts by state, the routes' health, the cluster, and spend.

/** @import { Budget, Cluster, Overview, Route } from "./replies.js" */
import { asProblem, get, query } from "./api.js";
import { clusterSections } from "./cluster.js";
import { fill, h } from "./dom.js";
import { amountText, costText, count, counted, words } from "./format.js";
import { STATES } from "./handoffs.js";
import { heading, live } from "./view.js";
import { badge, empty, message, name, section, table, when } from "./widgets.js";

/** @param {Overview} overview */
function counts({ handoffs, effects_in_doubt: doubts, deliveries_owed: owed }) {
  // The counts include seats, so the lists that they lead to must too.
  const tiles = Object.entries(STATES).map(([state, meaning]) =>
    h(
      "a",
      { class: `tile ${handoffs[state] ? state : "none"}`, href: `#/handoffs?state=${state}&seats=shown` },
      h("span", {}, state),
      h("strong", {}, count(handoffs[state])),
      h("small", {}, meaning),
    ),
  );
  return section(
    "Handoffs",
    h("div", { class: "tiles" }, tiles),
    doubts > 0 &&
      h(
        "p",
        { class: "notice warn", "data-key": "doubts" },
        h("a", { href: "#/effects" }, `${counted(doubts, "effect is", "effects are")} in doubt`),
        ". Only a person can settle that.",
      ),
    owed > 0 &&
      h("p", { class: "hint" }, `${counted(owed, "delivery is", "deliveries are")} owed to consumers.`),
  );
}

/** @param {Route} route */
function routeRow(route) {
  const { last_call: last, trouble, paused_until: until } = route;
  return {
    key: `${route.node ?? ""}/${route.name}`,
    cells: [
      [
        name(route.name),
        route.node && [" on ", name(route.node)],
        h("small", {}, route.kind, route.model && [" · ", name(route.model)]),
      ],
      [
        badge(route.health),
        until && route.health === "paused" && [" resumes ", when(until)],
        trouble && h("small", {}, message(trouble)),
      ],
      route.classes.map((each, index) => [index > 0 && ", ", name(each)]),
      `${count(route.running)} of ${count(route.concurrency)}`,
      last ? [words(last.code ?? last.status), h("small", {}, when(last.at))] : "none yet",
    ],
  };
}

/** @param {Budget} budget */
function spendRow({ session_id, spent, reserved, cap, unpriced_calls: unpriced }) {
  const shares = /** @type {const} */ (["usd", "tokens"]).flatMap((unit) => {
    const limit = cap[unit];
    return limit === null ? [] : [limit ? (spent[unit] ?? 0) / limit : 1];
  });
  const share = String(Math.max(...shares));
  return {
    key: session_id,
    cells: [
      h("a", { href: `#/handoffs${query({ source_session_id: session_id })}` }, name(session_id)),
      [costText(spent), unpriced > 0 && h("small", {}, `${counted(unpriced, "call")} without a price`)],
      reserved.usd || reserved.tokens ? costText(reserved) : "nothing",
      shares.length
        ? [amountText(cap), h("meter", { value: share, high: "0.9", "aria-label": "Share spent" })]
        : "none",
    ],
  };
}

/** Null where the token may not see it. @param {string} url */
function getIfAllowed(url) {
  return get(url).catch((error) => (asProblem(error).status === 403 ? null : Promise.reject(error)));
}

/** @param {import("./view.js").View} view */
export function showOverview(view) {
  const region = h("div");
  let maySeeTotals = true;
  fill(view.root, heading("Overview"), region);

  return live(view, region, async () => {
    /** @type {[Overview | null, {routes: Route[]} | null, Cluster | null]} */
    const [overview, routing, cluster] = await Promise.all([
      maySeeTotals ? getIfAllowed("/v1/overview") : null,
      getIfAllowed("/v1/routes"),
      maySeeTotals ? getIfAllowed("/v1/cluster") : null,
    ]);
    maySeeTotals = overview !== null;
    const routes = routing?.routes.map(routeRow);
    const sessions = overview?.sessions.map(spendRow);
    return [
      overview
        ? counts(overview)
        : empty(
            "This token reaches only part of the store, so it sees no totals. ",
            h("a", { href: "#/handoffs" }, "See its handoffs"),
          ),
      routes &&
        section(
          "Routes",
          routes.length
            ? table(["Route", "Health", "Classes", "Running", "Last call"], routes)
            : empty("No route is configured, so only workers and relays can answer."),
        ),
      cluster && clusterSections(cluster),
      sessions &&
        section(
          "Spend",
          sessions.length
            ? table(["Session", "Spent", "Reserved", "Cap"], sessions)
            : empty("No session has spent anything."),
        ),
    ];
  })();
}
