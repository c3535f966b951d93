#include <fmt/core.h>

#include "adapters/adapter.hpp"
#include "adapters/prompt.hpp"
#include "cli/connection.hpp"
#include "cli/handoffs.hpp"
#include "cli/output/outcome.hpp"
#include "cli/output/story.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/text.hpp"
#include "rules/intake/parts.hpp"
#include "rules/spend/booking.hpp"

namespace bailiff::cli {
namespace {

/// The one that is named, or else the one that was last used, or else the first of the handoff's class.
const Route* route_for(const std::vector<Route>& routes, const json::Value& view,
                       const std::optional<std::string>& name) {
  const json::Array& attempts = json::elements(json::member(view, "attempts"));
  const std::string wanted = name.value_or(
      attempts.empty() ? "" : json::string_at(json::member(attempts.back(), "provenance"), "route"));
  auto route = std::ranges::find(routes, wanted, &Route::name);
  if (route == routes.end() && name)
    throw Failure(Exit::bad_input,
                  fmt::format("The config has no route {}. `bailiff doctor` lists them.", *name));
  if (route == routes.end()) {
    route = std::ranges::find_if(routes, [&](const Route& one) {
      return std::ranges::count(one.classes, json::string_at(view, "target_worker_class")) > 0;
    });
  }
  return route != routes.end() ? &*route : nullptr;
}

/// Those of its last call on that route, or else those of a first one.
Terms terms_for(const Route& route, const json::Value& view) {
  const json::Value& question = json::member(view, "question");
  const auto bytes = static_cast<std::int64_t>(json::written_size(question));
  Terms terms = rules::booking_for(route, {bytes, rules::outline_of(question, bytes, std::nullopt)}).terms;
  for (const json::Value& attempt : json::elements(json::member(view, "attempts"))) {
    if (json::string_at(json::member(attempt, "provenance"), "route") == route.name &&
        json::member(attempt, "terms").is_object())
      terms = terms_from(json::member(attempt, "terms"));
  }
  return terms;
}

void print_message(std::string_view role, std::string_view words) {
  print_line(fmt::format("--- {} ---", role), Tone::faint);
  for (const std::string& line : text::split(words, '\n')) print_line(line);
}

void print_prompt(Options options, const json::Value& view, const std::optional<std::string>& route_name) {
  options.server.clear();
  const Config config = find_place(options).runtime_options.config;
  const Route* route = route_for(config.routes, view, route_name);
  Packet packet = packet_from(view);
  packet.attempt_id = "(the attempt's id)";
  packet.attempt_number = std::ssize(json::elements(json::member(view, "attempts"))) + 1;
  const Prompt prompt = render_prompt(json::member(view, "question"), packet.fingerprint);

  SystemProcesses processes;
  SystemHttp http;
  const json::Value sent =
      route != nullptr ? make_adapter(*route, processes, http, {})->preview(packet, terms_for(*route, view))
                       : json::Value();
  if (options.json) {
    return print_json(
        json::write(json::Object{{"route", route != nullptr ? json::Value(route->name) : json::Value()},
                                 {"system", prompt.instructions},
                                 {"user", prompt.message()},
                                 {"sent", sent}}));
  }
  if (route != nullptr && !route->asks_a_model()) {
    notify(
        fmt::format("Route {} is sent this, and no prompt. With --json, the prompt for a model is there too.",
                    route->name));
    return print_json(json::write(sent));
  }
  if (route != nullptr) {
    notify(fmt::format("Route {} is sent these two messages{}. --json prints its whole request.", route->name,
                       terms_for(*route, view).lacks(Feature::system_role) ? ", as one" : ""));
  }
  print_message("system", prompt.instructions);
  print_message("user", prompt.message());
}

}  // namespace

Exit show(const Options& options, const std::string& id, const ShowOptions& how) {
  json::Value routes;
  const json::Value view =
      call_about(options, id, "get_handoff", {}, [&](Client& client, const json::Value& found) {
        if (!how.prompt)
          routes = body_of(
              client.call("list_routes", json::Object{{"handoff_id", json::member(found, "handoff_id")}}));
      });
  if (how.prompt) {
    if (is_pruned(view))
      throw Failure(Exit::bad_input, pruned_handoff(json::string_at(view, "handoff_id"), "shown").detail);
    print_prompt(options, view, how.route);
  } else if (options.json) {
    json::Object whole = view.as_object();
    whole["routes"] = json::member(routes, "routes");
    print_json(json::write(whole));
  } else {
    print_story(view, json::elements(json::member(routes, "routes")));
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
