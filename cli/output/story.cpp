#include "cli/output/story.hpp"

#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "cli/output/outcome.hpp"
#include "cli/output/spend.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr std::size_t excerpt_bytes = 240;
constexpr std::size_t label_width = 13;

void print_heading(std::string_view title) {
  print_line();
  print_line(title, Tone::faint);
}

void print_field(std::string_view label, std::string_view value) {
  print_paragraph(value, fmt::format("  {:<{}} ", label, label_width));
}

std::string excerpt_of(const json::Value& input) {
  const std::string whole = plain(input);
  const std::string line = text::replaced(
      text::replaced(text::trimmed(text::head(whole, excerpt_bytes)), "\n\n", " / "), "\n", " ");
  return fmt::format("{} ({})", line, count_of(static_cast<std::int64_t>(text::length(whole)), "character"));
}

void print_input(const json::Value& input) {
  const json::Value& text = json::member(input, "text");
  print_field("Input", excerpt_of(text.is_string() ? text : input));
  if (!text.is_string()) return;
  for (const auto& member : json::members(input)) {
    if (member.key() != "text")
      print_field("Context",
                  fmt::format("{}: {}", std::string_view(member.key()), excerpt_of(member.value())));
  }
}

std::string contract_summary(const json::Value& contract) {
  std::vector<std::string> names;
  for (const auto& property : json::members(json::member(contract, "properties")))
    names.emplace_back(property.key());
  return text::head(names.empty() ? json::write(contract) : "an object with " + text::joined(names, ", "),
                    excerpt_bytes);
}

/// Returns the ids of the handoffs that it names.
std::set<std::string> print_ties(const json::Value& view) {
  std::set<std::string> named;
  const auto described = [&](const json::Value& tie) {
    const std::string id = json::string_at(tie, "handoff_id");
    named.insert(id);
    return fmt::format("{}{}{}", outcome_of_tie(tie), id.empty() ? "" : ", ", id);
  };
  if (const json::Value& panel = json::member(view, "panel"); !panel.is_null()) {
    const json::Array& rungs = json::elements(json::member(panel, "rungs"));
    print_field(
        "Panel",
        fmt::format(
            "{}{}",
            rungs.empty() ? count_of(json::integer_at(panel, "votes_needed"), "positive vote") + " needed"
                          : "A ladder",
            json::member(panel, "different_models") == true && rungs.empty() ? ", each from another model"
                                                                             : ""));
    for (const json::Value& rung : rungs) {
      print_field(
          fmt::format("Rung {}", &rung - rungs.data() + 1),
          fmt::format("{} may {}", text::joined(json::strings_of(json::member(rung, "seats")), " with "),
                      text::joined(json::strings_of(json::member(rung, "decides")), " or ")));
    }
    for (const json::Value& seat : json::elements(json::member(panel, "seats")))
      print_field(json::member(seat, "tie_break") == true ? "Tie-break" : "Seat",
                  json::string_at(seat, "name") + ": " + described(seat));
  }
  if (const auto panel = json::optional_string_at(view, "seat_of"))
    print_field("Seat of", *named.insert(*panel).first);
  if (const json::Value& first = json::member(view, "appeal_of"); !first.is_null()) {
    print_field("Appeal of", described(first));
    print_field("Appealed by", json::string_at(first, "caller") + ": " + json::string_at(first, "reason"));
  }
  if (const json::Value& appeal = json::member(view, "appealed_as"); !appeal.is_null())
    print_field("Appeal", described(appeal));
  return named;
}

void print_identity(const json::Value& view) {
  print_line("Handoff " + json::string_at(view, "handoff_id"));
  print_field("Item", json::string_at(view, "resource_id"));
  print_field("Gate", json::string_at(view, "task_or_gate"));
  if (!json::member(view, "result").is_null() && json::member(view, "panel").is_null() && !is_pruned(view))
    print_field("Answer", outcome_cell(view).text + ". " + reason_given(view));
  if (json::member(view, "panel").is_null())
    print_field("Worker class", json::string_at(view, "target_worker_class"));
  std::vector<std::string> sessions;
  for (const json::Value& asker : json::elements(json::member(view, "askers")))
    sessions.push_back(json::string_at(asker, "session_id"));
  print_field("Asked", fmt::format("{} by session {}", json::string_at(view, "created_at"),
                                   text::joined(sessions, ", ")));
  const std::string state = json::string_at(view, "state");
  print_field("State", (state == "failed" || state == "cancelled") && !is_pruned(view)
                           ? fmt::format("{}; `bailiff retry {}` queues it again", state,
                                         text::shell_word(json::string_at(view, "handoff_id")))
                           : state);
  if (is_pruned(view))
    print_field("Pruned", json::string_at(view, "pruned_at") + "; its text is gone for good");
  if (const json::Value& waiting = json::member(view, "waiting"); !waiting.is_null())
    print_field("Waiting", json::string_at(waiting, "reason"));
  const std::set<std::string> tied = print_ties(view);
  for (const json::Value& other : json::elements(json::member(view, "related"))) {
    if (tied.contains(json::string_at(other, "handoff_id"))) continue;
    print_field("Also asked",
                fmt::format("at gate {} as {} ({})", json::string_at(other, "task_or_gate"),
                            json::string_at(other, "handoff_id"), json::string_at(other, "state")));
  }
}

void print_question(const json::Value& view) {
  print_heading("Question");
  print_field("Fingerprint", json::string_at(view, "fingerprint"));
  for (const auto& member : json::members(json::member(view, "question"))) {
    const std::string_view name = member.key();
    if (name == "v" || (name == "subject_id" && member.value() == json::member(view, "resource_id")))
      continue;
    if (name == "input") {
      print_input(member.value());
    } else if (name == "return_contract") {
      print_field("Contract", contract_summary(member.value()));
    } else {
      std::string label = text::replaced(name, "_", " ");
      if (!label.empty()) label[0] = static_cast<char>(std::toupper(label[0]));
      print_outline(member.value(), fmt::format("  {:<{}} ", label, label_width));
    }
  }
  if (json::find(view, "private") != nullptr || json::find(view, "forbidden_text") != nullptr) {
    print_field("Withheld", "It has private material, which no worker saw. --json prints it.");
  }
}

std::string models_of(const json::Value& attempt) {
  const json::Value& provenance = json::member(attempt, "provenance");
  const auto model = json::optional_string_at(provenance, "model");
  const auto asked = json::optional_string_at(provenance, "requested_model");
  if (!asked || asked == model) return model ? ", by " + *model : "";
  if (!model && json::member(attempt, "answer").is_null()) return fmt::format(" (asked for {})", *asked);
  return model ? fmt::format(", by {} (asked for {})", *model, *asked)
               : fmt::format(" (asked for {}; who answered is not known)", *asked);
}

void print_cost(const json::Value& attempt, const std::string& indent) {
  const json::Value& cost = json::member(attempt, "cost");
  if (to_micros(json::member(cost, "usd")) == 0 && json::integer_at(cost, "tokens") == 0) return;
  const char* const wording = json::member(attempt, "status") == "active" ? "It has reserved {}."
                              : json::member(cost, "is_worst_case") == true
                                  ? "Its cost is not known, so it is charged the most: {}."
                                  : "It cost {}.";
  print_paragraph(fmt::format(fmt::runtime(wording), amount_text(cost)), indent);
}

void print_routes(const json::Array& routes) {
  if (!routes.empty()) print_heading("Routes");
  for (const json::Value& route : routes) {
    const json::Value& last_call = json::member(route, "last_call");
    print_field(
        json::string_at(route, "name"),
        fmt::format("{} {}{}", json::member(route, "eligible") == true ? "Eligible." : "Not eligible.",
                    json::string_at(route, "why"),
                    last_call.is_null() ? "" : "\n" + last_call_text(last_call)));
  }
}

void print_attempt(const json::Value& attempt) {
  const auto code = json::optional_string_at(attempt, "code");
  const auto ended_at = json::optional_string_at(attempt, "ended_at");
  print_line(fmt::format("  {}. {}{} {}{}", json::integer_at(attempt, "number"),
                         json::string_at(attempt, "status"), code ? " (" + *code + ")" : "",
                         carrier_of(attempt), models_of(attempt)));
  const std::string indent(5, ' ');
  print_line(fmt::format("{}{} {}", indent, json::string_at(attempt, "claimed_at"),
                         ended_at ? "to " + *ended_at
                                  : "with a lease until " + json::string_at(attempt, "expires_at")),
             Tone::faint);
  if (const auto detail = json::optional_string_at(attempt, "detail")) print_paragraph(*detail, indent);
  print_cost(attempt, indent);
  const auto print_note = [&](std::string_view member, std::string_view kind) {
    const json::Value& answer = json::member(attempt, member);
    if (answer.is_null()) return;
    print_paragraph(
        fmt::format(
            "Its {} of {} was not kept{}.", kind, count_of(json::integer_at(answer, "bytes"), "byte"),
            json::member(answer, "polarity") == "negative" ? ", but its verdict was legibly negative" : ""),
        indent);
  };
  if (json::member(attempt, "status") != "valid") print_note("answer", "reply");
  print_note("late_answer", "late, refused or replaced reply");
}

void print_result(const json::Value& view) {
  const json::Value& result = json::member(view, "result");
  if (result.is_null()) return;
  print_heading("Result");
  const Table::Cell outcome = outcome_cell(view);
  print_line(fmt::format("  {:<{}} {}, {}", "Verdict", label_width, outcome.text,
                         json::string_at(result, "polarity")),
             outcome.tone);
  if (upshot_of(view) == Upshot::flagged)
    print_field("Flag", "discarded_negative: a reply that could not be used was negative.");
  if (has_flag(view, "independence_declared"))
    print_field("Flag", "independence_declared: who the reviewer is was said, and not shown.");
  if (has_flag(view, unverified_quote))
    print_field("Flag", "unverified_quote. " +
                            json::string_at(json::elements(json::member(view, "attempts")).back(), "detail"));
  print_field("Hash", json::string_at(result, "result_hash"));
  const json::Array& votes = json::elements(json::member(result, "votes"));
  if (votes.empty() && !is_pruned(view)) {
    print_line();
    print_outline(json::member(result, "output"), "  ");
  }
  for (const json::Value& vote : votes) {
    print_heading("Vote of " + json::string_at(vote, "seat"));
    print_outline(json::member(vote, "output"), "  ");
  }

  print_heading("Receipts");
  const json::Array& receipts = json::elements(json::member(view, "receipts"));
  auto owed = json::strings_of(json::member(view, "owed_to"));
  if (receipts.empty() && owed.empty()) print_line("  None yet.");
  for (const json::Value& receipt : receipts) {
    const std::string consumer = json::string_at(receipt, "consumer");
    const std::string effect = json::string_at(receipt, "effect");
    std::erase(owed, consumer);
    print_field(consumer, fmt::format("{} at {}{}", json::string_at(receipt, "receipt_id"),
                                      json::string_at(receipt, "recorded_at"),
                                      effect == "done" ? ""
                                                       : fmt::format("; its effect is {}. {}", effect,
                                                                     json::string_at(receipt, "detail"))));
  }
  for (const auto& consumer : owed)
    print_field(consumer, "Owed. `bailiff serve` or `bailiff run` delivers it.");
}

}  // namespace

std::string last_call_text(const json::Value& call) {
  const std::string status = json::string_at(call, "status");
  const auto model = json::optional_string_at(call, "model");
  return fmt::format(
      "Its last call, at {}: {}{}.", json::string_at(call, "at"),
      json::optional_string_at(call, "code").value_or(status == "active" ? "accepted" : status),
      model ? ", by " + *model : "");
}

void print_story(const json::Value& view, const json::Array& routes) {
  print_identity(view);
  print_question(view);
  if (json::member(view, "panel").is_null()) {
    print_routes(routes);
    print_heading("Attempts");
    const json::Array& attempts = json::elements(json::member(view, "attempts"));
    if (attempts.empty()) print_line("  None yet.");
    std::ranges::for_each(attempts, print_attempt);
  }
  print_result(view);
}

}  // namespace bailiff::cli
