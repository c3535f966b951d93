#include <fmt/core.h>

#include "adapters/adapter.hpp"
#include "cli/asking.hpp"
#include "cli/output/spend.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "rules/intake/intake.hpp"
#include "rules/spend/estimate.hpp"

namespace bailiff::cli {
namespace {

void add_to(Total& total, const json::Value& view) {
  total.add({to_micros(json::member(view, "usd")), json::integer_at(view, "tokens")},
            !json::member(view, "usd").is_null());
}

json::Array estimates_of(Place place, const InputOptions& input, const RunOptions& how,
                         gates::Questions& questions, const Asked& all) {
  const Found nothing{.account = {.budget = {.cap = cap_in(how.budget)}}};
  const auto handoff_at = [&](std::size_t i) { return questions.handoff_for(all[i], how.ask_erased); };
  json::Array estimates(all.size());
  if (!place.has_store()) {
    for (std::size_t i = 0; i < estimates.size(); ++i) {
      estimates[i] = *rules::estimate(nothing, *rules::intake(handoff_at(i), local_caller().name),
                                      place.runtime_options.config.routes);
    }
    return estimates;
  }
  place.runtime_options.dispatch = Dispatch::none;
  with_client(std::move(place), {input.grants}, [&](Client& client) {
    const auto make = [&](std::size_t i) {
      json::Object handoff = handoff_at(i);
      if (!how.budget.empty()) handoff["budget"] = view_of(nothing.account.budget.cap);
      return handoff;
    };
    call_for_each(client, "estimate", all_places(all), make, [&](std::size_t i, api::Response response) {
      estimates[i] = body_of(std::move(response));
    });
  });
  return estimates;
}

std::string state_in(const json::Value& estimate, bool retries_failed) {
  const std::string state = json::string_at(estimate, "state");
  if (state == "validated" || state == "consumed") return "answered";
  if (state == "cancelled" || (state == "failed" && !retries_failed)) return "stopped";
  return state.empty() ? "new" : "open";
}

std::string gate_asked(const gates::Question& asked) {
  return asked.aside != nullptr ? gate_of(asked.aside->aside, asked.gate->name, asked.aside->worker_class)
                                : asked.gate->name;
}

json::Object summed(const json::Array& estimates, const Asked& all, bool retries_failed) {
  std::map<std::string, std::int64_t> counts{
      {"new", 0}, {"open", 0}, {"answered", 0}, {"stopped", 0}, {"without_route", 0}};
  std::set<std::string> seen;
  Total next_calls;
  Total most;
  Total likely;
  /// By gate and route: one call of each fills the cache.
  std::map<std::pair<std::string, std::string>, std::int64_t> past_calls;
  for (const json::Value& estimate : estimates) {
    // Equal questions make one call.
    const gates::Question& asked = all[&estimate - estimates.data()];
    if (!seen.insert(asked.gate->is_semantic ? asked.fingerprint.text() + gate_asked(asked)
                                             : json::string_at(estimate, "handoff_id"))
             .second)
      continue;
    const std::string upshot = state_in(estimate, retries_failed);
    ++counts[upshot];
    if (upshot == "answered" || upshot == "stopped") continue;
    if (json::member(estimate, "route").is_null()) ++counts["without_route"];
    add_to(next_calls, json::member(estimate, "next_call"));
    add_to(most, json::member(estimate, "most"));
    add_to(likely, json::member(estimate, "likely"));
    if (json::integer_at(json::member(estimate, "likely"), "tokens") > 0 &&
        past_calls
            .emplace(std::pair(asked.gate->name, json::string_at(estimate, "route")),
                     json::integer_at(estimate, "past_calls"))
            .second)
      add_to(likely, json::member(estimate, "to_fill_cache"));
  }
  json::Object summary{{"questions", seen.size()}};
  for (const auto& [name, count] : counts) summary[name] = count;
  summary["likely"] = likely.view();
  // Of the gate that is least known; null if no model is asked.
  const auto fewest =
      std::ranges::min_element(past_calls, {}, [](const auto& entry) { return entry.second; });
  summary["past_calls"] = fewest != past_calls.end() ? json::Value(fewest->second) : json::Value();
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

/// To two digits, as more would claim too much.
std::int64_t roughly(std::int64_t number) {
  std::int64_t unit = 1;
  while (number >= 100 * unit) unit *= 10;
  return (number + unit / 2) / unit * unit;
}

void print_likely(const json::Value& summary) {
  const auto calls = json::optional_integer_at(summary, "past_calls");
  if (!calls) return;
  Cap likely = cap_from(json::member(summary, "likely"));
  for (auto* part : {&likely.micros, &likely.tokens}) {
    if (*part) *part = roughly(**part);
  }
  print_line(fmt::format("They will likely cost about {}. {}", cap_text(likely),
                         *calls > 0
                             ? fmt::format("That goes by {} at this gate.", count_of(*calls, "earlier call"))
                             : "That is a guess, until the gate has made a call."));
}

void print_cap(const Cap& cap, const json::Value& summary, const json::Array& estimates) {
  print_line(fmt::format("--budget would stop the spending at {}.", cap_text(cap)));
  const auto amount_at = [](const json::Value& holder, std::string_view name) {
    Total total;
    add_to(total, json::member(holder, name));
    return total;
  };
  std::optional<Total> least;
  bool in_batch = false;
  for (const json::Value& estimate : estimates) {
    if (json::member(estimate, "route").is_null()) continue;
    const Total own = amount_at(estimate, "least_cap");
    if (!least ||
        std::tie(own.amount.micros, own.amount.tokens) < std::tie(least->amount.micros, least->amount.tokens))
      least = own;
    in_batch = in_batch || json::member(estimate, "in_batch") == true;
  }
  if (least && !cap.allows({}, least->amount)) {
    print_line(
        fmt::format("That lets no call start, as the first must reserve {}.", amount_text(least->view())),
        Tone::warning);
  } else if (in_batch && !cap.allows({}, amount_at(summary, "next_calls").amount)) {
    print_line("That is less than they reserve together, so they go in several batches, one after another.",
               Tone::warning);
  }
}

void print_summary(const json::Value& summary, const json::Array& estimates, const RunOptions& how) {
  const auto count = [&](std::string_view name) { return json::integer_at(summary, name); };
  print_line(fmt::format(
      "{}: {} new, {} answered before{}{}.", count_of(count("questions"), "question"), count("new"),
      count("answered"), count("open") > 0 ? fmt::format(", {} still open", count("open")) : "",
      count("stopped") > 0 ? fmt::format(", {} failed or cancelled", count("stopped")) : ""));
  if (count("stopped") > 0 && !how.retry_failed)
    print_line("To ask the failed ones again, add --retry-failed.");
  if (count("without_route") > 0)
    print_line(fmt::format("No judge fits {} of them.", count("without_route")));
  const json::Value& most = json::member(summary, "most");
  if (count("new") + count("open") > count("without_route")) {
    if (json::member(most, "usd").is_null())
      print_line("A judge has no price, so the most in money is not known.");
    if (!json::member(most, "usd").is_null() || json::integer_at(most, "tokens") > 0) {
      print_likely(summary);
      print_line(fmt::format("With one call each, they cost at most {}.",
                             amount_text(json::member(summary, "next_calls"))));
      print_line(fmt::format(
          "If each had to be asked again and again, with the longest replies allowed, at most {}.",
          amount_text(most)));
    }
  }
  if (const Cap cap = cap_in(how.budget); cap.is_set()) print_cap(cap, summary, estimates);
  print_line("Nothing was stored, and nobody was asked.", Tone::faint);
}

}  // namespace

Exit dry_run(const Options& options, Place place, const InputOptions& input, const RunOptions& how,
             gates::Questions& questions, const Asked& all) {
  for (const Route& route : place.runtime_options.config.routes) {
    if (const auto obstacle = obstacle_to(route, own_variables(), true))
      notify(fmt::format("Judge '{}' cannot be used yet. {}", route.name, *obstacle));
  }
  const json::Array estimates = estimates_of(std::move(place), input, how, questions, all);
  json::Object summary = summed(estimates, all, how.retry_failed);
  json::Array items;
  for (std::size_t i = 0; i < estimates.size(); ++i) {
    const gates::Question& asked = all[i];
    items.emplace_back(json::Object{{"resource_id", questions.resource_of(asked)},
                                    {"task_or_gate", gate_asked(asked)},
                                    {"question", state_in(estimates[i], how.retry_failed)}});
  }
  if (options.json) {
    summary["items"] = std::move(items);
    print_json(json::write(summary));
  } else {
    print_items(items);
    print_summary(summary, estimates, how);
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
