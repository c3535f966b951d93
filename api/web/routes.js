// The routes' health, and why each would or would not take a handoff.

/** @import { Handoff, Route } from "./replies.js" */
import { get } from "./api.js";
import { h } from "./dom.js";
import { count, words } from "./format.js";
import { badge, empty, facts, message, moment, name, section, table, when } from "./widgets.js";

/** @param {string} time */
function nextTry(time) {
  return Date.parse(time) > Date.now()
    ? ["Next try at ", moment(time)]
    : ["Next try: the first call after ", moment(time)];
}

/** @param {Route} route */
function healthCell({ health, trouble, failures, paused_until: until }) {
  const isFailing = health === "open" && failures > 0;
  const calls = failures > 1 ? `The last ${count(failures)} calls` : "The last call";
  return [
    badge(isFailing ? "failing" : health),
    isFailing &&
      h("small", { class: "remedy" }, `${calls} brought no valid answer. A handoff's timeline says why.`),
    trouble && h("small", { class: "remedy" }, message(trouble)),
    until && h("small", {}, nextTry(until)),
  ];
}

/** @param {Route} route */
function routeRow(route) {
  const { last_call: last } = route;
  return {
    key: `${route.node ?? ""}/${route.name}`,
    cells: [
      [
        name(route.name),
        route.node && [" on ", name(route.node)],
        h("small", {}, route.kind, route.model && [" · ", name(route.model)]),
      ],
      healthCell(route),
      route.classes.map((each, index) => [index > 0 && ", ", name(each)]),
      `${count(route.running)} of ${count(route.concurrency)}`,
      last ? [words(last.code ?? last.status), h("small", {}, when(last.at))] : "none yet",
    ],
  };
}

/** @param {Route[]} routes */
export function routesSection(routes) {
  return section(
    "Routes",
    routes.length
      ? table(["Route", "Health", "Classes", "Running", "Last call"], routes.map(routeRow))
      : empty("No route is configured, so only workers and relays can answer."),
  );
}

/** Nothing, unless it waits for a route. @param {Handoff} handoff */
export async function routingSection({ handoff_id, state, panel, follows }) {
  if (state !== "queued" || panel || follows) return null;
  /** @type {{routes: Route[]}} */
  const { routes } = await get("/v1/routes", { handoff_id });
  /** @type {[string, import("./dom.js").Child][]} */
  const reasons = routes.map((route) => [
    route.name + (route.node ? ` on ${route.node}` : ""),
    message(route.why ?? ""),
  ]);
  return reasons.length > 0 && section("Routes", facts(reasons));
}
