// One handoff: where it stands, its result, its timeline and its question.

/** @import { Handoff, Route } from "./replies.js" */
import { asProblem, get, path, query } from "./api.js";
import { fill, h, update } from "./dom.js";
import { settleButton } from "./effects.js";
import { label } from "./format.js";
import { actionsFor } from "./handoff_actions.js";
import { timeline } from "./timeline.js";
import { heading, live, recoverFocus, setTitle } from "./view.js";
import { badge, facts, handoffLink, message, name, outline, section, verdictBadge } from "./widgets.js";

/** @type {Record<string, string>} */
const FLAGS = {
  discarded_negative: "Another answer to this question was negative, but was invalid, cut off or late.",
  independence_declared: "The reviewer's independence rests on a name that was given, and is not proven.",
};

/** @param {Handoff} handoff */
function notices({ waiting, flags, state }) {
  /** @param {string} tone @param {string} title @param {string} text */
  const notice = (tone, title, text) =>
    h("p", { class: `notice ${tone}` }, h("strong", {}, `${label(title)}. `), message(text));
  return [
    waiting && notice("", waiting.cause, waiting.reason),
    state === "failed" &&
      notice("bad", "failed", "No attempt brought a valid answer. This is not a verdict."),
    flags.map((flag) => notice("warn", flag, FLAGS[flag] ?? "")),
  ];
}

/** @param {Handoff} handoff */
function particulars(handoff) {
  /** @param {"task_or_gate" | "source_session_id"} key */
  const filtered = (key) =>
    h("a", { href: `#/handoffs${query({ [key]: handoff[key] })}` }, name(handoff[key]));
  const related = handoff.related.map((other) =>
    h("div", {}, handoffLink(other.handoff_id, other.task_or_gate), " ", badge(other.state)),
  );
  return facts([
    ["Gate", filtered("task_or_gate")],
    ["Session", filtered("source_session_id")],
    ["Worker class", name(handoff.target_worker_class)],
    ["Handoff id", h("code", {}, name(handoff.handoff_id))],
    ["Fingerprint", h("code", {}, handoff.fingerprint)],
    ["Result hash", handoff.result && h("code", {}, handoff.result.result_hash)],
    ["Also asked at", related.length > 0 && related],
  ]);
}

/** Why each route would or would not take it. @param {Handoff} handoff */
async function routing({ handoff_id, state }) {
  if (state !== "queued") return null;
  /** @type {{routes: Route[]}} */
  const { routes } = await get("/v1/routes", { handoff_id });
  return (
    routes.length > 0 &&
    section(
      "Routes",
      facts(routes.map((route) => [route.name + (route.node ? ` on ${route.node}` : ""), message(route.why ?? "")])),
    )
  );
}

/** A question can take megabytes, so it is fetched only when opened. @param {string} url */
function questionView(url) {
  const content = h("div");
  let isLoaded = false;
  async function toggle() {
    if (isLoaded) return;
    try {
      fill(content, outline((await get(url)).question));
      isLoaded = true;
    } catch (error) {
      fill(content, message(asProblem(error).message));
    }
  }
  return h("details", { class: "question", toggle, hidden: true }, h("summary", {}, "The question"), content);
}

/** @param {import("./view.js").View} view */
export function showHandoff(view) {
  const url = path`/v1/handoffs/${view.id}`;
  const [title, region, question] = [heading("Handoff"), h("div"), questionView(url)];
  /** @type {Handoff} */
  let handoff;

  async function afterAction() {
    await refresh();
    recoverFocus(view);
  }

  const refresh = live(view, region, async () => {
    handoff = await get(url, { brief: "true" });
    const routes = await routing(handoff);
    const { result } = handoff;
    if (!view.signal.aborted) setTitle(handoff.resource_id);
    update(title, name(handoff.resource_id));
    question.hidden = false;
    return [
      h(
        "div",
        { class: "standing" },
        h("p", {}, badge(handoff.state), " ", result && verdictBadge(result)),
        h(
          "div",
          { class: "actions" },
          actionsFor(view.caller, () => handoff, afterAction),
        ),
      ),
      notices(handoff),
      h(
        "div",
        { class: "columns" },
        h(
          "div",
          {},
          result && section("Result", h("div", { class: "card" }, outline(result.output ?? null))),
          section(
            "Timeline",
            timeline(handoff, (receipt) => settleButton(view.caller, receipt, afterAction)),
          ),
        ),
        h("div", {}, section("Details", particulars(handoff)), routes),
      ),
    ];
  });

  fill(view.root, title, region, question);
  return refresh();
}
