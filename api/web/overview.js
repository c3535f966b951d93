// The operator's first view: counts by state, the routes' health, the cluster, and spend.

/** @import { Cluster, Overview, Route } from "./replies.js" */
import { asProblem, get } from "./api.js";
import { clusterSections } from "./cluster.js";
import { fill, h } from "./dom.js";
import { count, counted } from "./format.js";
import { STATES } from "./handoffs.js";
import { routesSection } from "./routes.js";
import { spendSection } from "./spend.js";
import { heading, live } from "./view.js";
import { empty, section } from "./widgets.js";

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
    // Only the spend has pages, and whoever turns one wants to go on reading it.
    if (view.options.has("cursor")) return spendSection(view.options);
    /** @type {[Overview | null, {routes: Route[]} | null, Cluster | null, HTMLElement]} */
    const [overview, routing, cluster, spend] = await Promise.all([
      maySeeTotals ? getIfAllowed("/v1/overview") : null,
      getIfAllowed("/v1/routes"),
      maySeeTotals ? getIfAllowed("/v1/cluster") : null,
      spendSection(view.options),
    ]);
    maySeeTotals = overview !== null;
    return [
      overview
        ? counts(overview)
        : empty(
            "This token reaches only part of the store, so it sees no totals. ",
            h("a", { href: "#/handoffs" }, "See its handoffs"),
          ),
      routing && routesSection(routing.routes),
      cluster && clusterSections(cluster),
      spend,
    ];
  })();
}
