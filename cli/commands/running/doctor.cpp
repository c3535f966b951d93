#include <future>

#include <fmt/core.h>

#include "adapters/adapter.hpp"
#include "adapters/program.hpp"
#include "adapters/secrets.hpp"
#include "cli/commands/running/trial.hpp"
#include "cli/connection.hpp"
#include "cli/output/story.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

struct Finding {
  std::string what;
  std::string name;
  Checkup checkup;
  /// For a route, from the store.
  json::Value last_call;
};

class Doctor {
 public:
  Doctor(const Config& config, bool may_call) : config_(config), may_call_(may_call) {}

  std::vector<Finding> examine() {
    std::vector<std::future<Checkup>> checkups;
    checkups.reserve(config_.routes.size());
    for (const Route& route : config_.routes) checkups.push_back(begin(route));
    std::vector<Finding> findings;
    for (std::size_t i = 0; i < checkups.size(); ++i) {
      Finding& finding = findings.emplace_back(Finding{"route", config_.routes[i].name, checkups[i].get()});
      if (finding.checkup.is_sound) finding.checkup.detail += advice_on(config_.routes[i]);
    }
    for (const Consumer& consumer : config_.consumers)
      findings.push_back({"consumer", consumer.name, look_at(consumer)});
    for (const Webhook& webhook : config_.webhooks)
      findings.push_back({"webhook", webhook.name, of_secret(why_no_secret(webhook, variables_))});
    return findings;
  }

 private:
  static Checkup of_secret(const std::optional<std::string>& obstacle) {
    return {!obstacle, obstacle.value_or("Its secret is set.")};
  }

  [[nodiscard]] std::string advice_on(const Route& route) const {
    if (route.kind == RouteKind::github) return " It works only under `bailiff serve`.";
    if (!route.asks_a_model()) return "";
    std::string advice = may_call_ ? "" : " To see that it answers a question, add --call.";
    if (!route.price) return advice + " It has no price, so it cannot run under a cap in money.";
    if (route.cache_mark != CacheMark::none && route.price->input_per_million > 0 &&
        !route.price->cache_read_per_million)
      advice += " Its price has no cache_read_per_million, so cached input is counted at the full price.";
    return advice;
  }

  std::future<Checkup> begin(const Route& route) {
    const auto found = std::make_shared<std::promise<Checkup>>();
    auto checkup = found->get_future();
    if (const auto obstacle = obstacle_to(route, variables_, true)) {
      found->set_value({false, *obstacle});
      return checkup;
    }
    const Adapter& adapter = *adapters_.emplace_back(make_adapter(route, processes_, http_, variables_));
    if (may_call_ && route.asks_a_model())
      return std::async(std::launch::async, try_with_a_call, route, std::cref(adapter));
    adapter.examine([found](Checkup given) { found->set_value(std::move(given)); });
    return checkup;
  }

  Checkup look_at(const Consumer& consumer) {
    if (!consumer.url.empty()) return of_secret(why_cannot_sign(consumer.secret_env, variables_));
    return Program({.command = consumer.command, .env = consumer.env}, processes_, variables_).look();
  }

  const Config& config_;
  bool may_call_;
  Variables variables_ = own_variables();
  std::vector<std::unique_ptr<Adapter>> adapters_;
  // These two are destroyed first, and wait for what uses the adapters.
  SystemProcesses processes_;
  SystemHttp http_;
};

void add_trouble(Checkup& checkup, const json::Value& route) {
  for (const Feature feature : features_named(json::member(route, "refused")))
    checkup.detail += fmt::format(" {}", way_around(feature));
  const std::string trouble = json::string_at(route, "trouble");
  const json::Value& code = json::member(json::member(route, "last_call"), "code");
  if (const auto until = json::optional_string_at(route, "paused_until")) {
    checkup = {json::member(route, "health") != "needs_mending",
               fmt::format("The running server has paused it until {}. {}", *until, trouble)};
  } else if (code == "quota_spent" || code == "bad_key") {
    checkup.detail +=
        code == "bad_key"
            ? " But its last call was refused for its key, and only another can show that this is mended."
            : " But its last call found the quota spent: add credit, unless you have.";
  } else if (code == "account_held" || code == "bad_setting") {
    checkup.detail +=
        fmt::format(" But its last call ended as {}, and only another can show that this is mended.",
                    json::string_of(code));
  }
}

/// Only a real call shows some faults, such as a spent quota, and a running server knows of those.
void add_observations(std::vector<Finding>& findings, Place place, bool has_called) {
  if (!place.has_store()) return;
  const json::Value listed = call_once(std::move(place), "list_routes", {});
  for (const json::Value& route : json::elements(json::member(listed, "routes"))) {
    const auto finding = std::ranges::find(findings, json::string_at(route, "name"), &Finding::name);
    if (finding == findings.end() || finding->what != "route" || !json::member(route, "node").is_null())
      continue;
    finding->last_call = json::member(route, "last_call");
    const auto kind = named<RouteKind>(json::string_at(route, "kind"));
    // A trial call is the later news.
    if (finding->checkup.is_sound && !(has_called && kind && Route{.kind = *kind}.asks_a_model()))
      add_trouble(finding->checkup, route);
  }
}

void check_callers(std::vector<Finding>& findings, const Options& options, const std::vector<Route>& routes) {
  for (std::size_t place = 0; place < routes.size(); ++place) {
    const std::string& name = routes[place].caller;
    const auto is_it = [&](const json::Value& token) {
      return json::string_at(token, "name") == name && json::member(token, "revoked_at").is_null();
    };
    if (name.empty() || !findings[place].checkup.is_sound ||
        std::ranges::any_of(whole_list(options, "list_tokens", "tokens"), is_it))
      continue;
    findings[place].checkup = {
        false, fmt::format(
                   "Its workflow has no token to answer with. Make one: bailiff token create {} --scope work",
                   text::shell_word(name))};
  }
}

void print(const Finding& finding, bool as_json) {
  const auto& [is_sound, detail] = finding.checkup;
  if (as_json) {
    return print_json(json::write(json::Object{{"what", finding.what},
                                               {"name", finding.name},
                                               {"ok", is_sound},
                                               {"detail", text::repaired(detail)},
                                               {"last_call", finding.last_call}}));
  }
  print_line(fmt::format("{:<5} {} {}", is_sound ? "ok" : "MEND",
                         finding.what == "route" ? "judge" : finding.what, finding.name),
             is_sound ? Tone::good : Tone::bad);
  print_paragraph(detail, "      ");
  if (!finding.last_call.is_null()) print_paragraph(last_call_text(finding.last_call), "      ");
}

}  // namespace

Exit doctor(const Options& options, bool may_call) {
  if (!options.server.empty())
    throw Failure(Exit::bad_input,
                  "doctor tries the routes with this machine's config and keys, so run it beside the server, "
                  "without --server.");
  Place place = find_place(options);
  if (place.runtime_options.config.file.empty())
    throw Failure(
        Exit::bad_input,
        "There is no bailiff.yaml here or above. `bailiff init` writes one; --config names another.");
  const std::vector<Route> routes = place.runtime_options.config.routes;
  std::vector<Finding> findings = Doctor(place.runtime_options.config, may_call).examine();
  check_callers(findings, options, routes);
  add_observations(findings, std::move(place), may_call);

  for (const Finding& finding : findings) print(finding, options.json);
  if (routes.empty()) notify("The config is sound. It has no routes, so only outside workers can answer.");
  return std::ranges::all_of(findings, [](const Finding& finding) { return finding.checkup.is_sound; })
             ? Exit::ok
             : Exit::negative;
}

}  // namespace bailiff::cli
