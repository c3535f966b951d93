#include <fmt/core.h>

#include "adapters/adapter.hpp"
#include "cli/output/spend.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "rules/intake/intake.hpp"
#include "rules/routing/routing.hpp"

namespace bailiff::cli {
namespace {

void add_to(Total& total, const json::Value& view) {
  total.add({to_micros(json::member(view, "usd")), json::integer_at(view, "tokens")},
            !json::member(view, "usd").is_null());
}

json::Array estimates_of(Place place, const InputOptions& input, const RunOptions& how,
                         std::vector<Input>& inputs) {
  const Found nothing{.account = {.budget = {.cap = cap_in(how.budget)}}};
  json::Array estimates(inputs.size());
  if (!place.has_store()) {
    for (std::size_t i = 0; i < inputs.size(); ++i)
      estimates[i] =
          *rules::estimate(nothing, *rules::intake(std::move(inputs[i].handoff), local_caller().name),
                           place.runtime_options.config.routes);
    return estimates;
  }
  place.runtime_options.dispatch = Dispatch::none;
  with_client(std::move(place), {input.grants}, [&](Client& client) {
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (!how.budget.empty()) inputs[i].handoff.as_object()["budget"] = view_of(nothing.account.budget.cap);
      client.send("estimate", std::move(inputs[i].handoff),
                  [&estimates, i](api::Response response) { estimates[i] = body_of(std::move(response)); });
    }
    client.finish();
  });
  return estimates;
}

std::string state_in(const json::Value& estimate, bool retries_failed) {
  const std::string state = json::string_at(estimate, "state");
  if (state == "validated" || state == "consumed") return "answered";
  if (state == "cancelled" || (state == "failed" && !retries_failed)) return "stopped";
  return state.empty() ? "new" : "open";
}

json::Object summed(const json::Array& estimates, bool retries_failed) {
  std::map<std::string, std::int64_t> counts{
      {"new", 0}, {"open", 0}, {"answered", 0}, {"stopped", 0}, {"without_route", 0}};
  std::set<std::string> seen;
  Total next_calls;
  Total most;
  for (const json::Value& estimate : estimates) {
    if (!seen.insert(json::string_at(estimate, "handoff_id")).second) continue;
    const std::string upshot = state_in(estimate, retries_failed);
    ++counts[upshot];
    if (upshot == "answered" || upshot == "stopped") continue;
    if (json::member(estimate, "route").is_null()) ++counts["without_route"];
    add_to(next_calls, json::member(estimate, "next_call"));
    add_to(most, json::member(estimate, "most"));
  }
  json::Object summary{{"questions", seen.size()}};
  for (const auto& [name, count] : counts) summary[name] = count;
  summary["next_calls"] = next_calls.view();
  summary["most"] = most.view();
  return summary;
}

void print_items(const json::Array& items) {
  Table table({"ITEM", "GATE", "QUESTION"});
  for (const json::Value& item : items) {
    table.add({json::string_at(item, "resource_id"), json::string_at(item, "task_or_gate"),
               json::string_at(item, "question")});
  }
  table.print();
  print_line();
}

void print_summary(const json::Value& summary, const RunOptions& how) {
  const auto count = [&](std::string_view name) { return json::integer_at(summary, name); };
  print_line(fmt::format(
      "{}: {} new, {} answered before{}{}.", count_of(count("questions"), "question"), count("new"),
      count("answered"), count("open") > 0 ? fmt::format(", {} still open", count("open")) : "",
      count("stopped") > 0 ? fmt::format(", {} failed or cancelled", count("stopped")) : ""));
  if (count("without_route") > 0)
    print_line(fmt::format("No route fits {} of them.", count("without_route")));
  const json::Value& most = json::member(summary, "most");
  if (count("new") + count("open") > count("without_route")) {
    if (json::member(most, "usd").is_null())
      print_line("A route has no price, so the most in money is not known.");
    if (!json::member(most, "usd").is_null() || json::integer_at(most, "tokens") > 0) {
      print_line(fmt::format("With one call each, they cost at most {}.",
                             amount_text(json::member(summary, "next_calls"))));
      print_line(fmt::format("If each used all its attempts, at most {}.", amount_text(most)));
    }
  }
  if (const Cap cap = cap_in(how.budget); cap.is_set())
    print_line(fmt::format("--budget would stop the session at {}.", cap_text(cap)));
  print_line("Nothing was stored, and nobody was asked.", Tone::faint);
}

}  // namespace

Exit dry_run(const Options& options, Place place, const InputOptions& input, const RunOptions& how) {
  std::vector<Input> inputs = read_inputs(options, input, !place.server);
  for (const Route& route : place.runtime_options.config.routes) {
    if (const auto obstacle = obstacle_to(route, own_variables(), true))
      notify(fmt::format("Route {} cannot be used yet. {}", route.name, *obstacle));
  }
  const json::Array estimates = estimates_of(std::move(place), input, how, inputs);
  json::Object summary = summed(estimates, how.retry_failed);
  json::Array items;
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    items.emplace_back(json::Object{{"resource_id", inputs[i].resource_id},
                                    {"task_or_gate", inputs[i].gate},
                                    {"question", state_in(estimates[i], how.retry_failed)}});
  }
  if (options.json) {
    summary["items"] = std::move(items);
    print_json(json::write(summary));
  } else {
    print_items(items);
    print_summary(summary, how);
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
