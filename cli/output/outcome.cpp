#include "cli/output/outcome.hpp"

#include <fmt/core.h>

#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

/// Under the names that contracts usually give them.
std::string words_in(const json::Value& output) {
  for (const auto* name : {"reason", "reasoning", "summary", "explanation"}) {
    if (json::member(output, name).is_string()) return text::head(json::string_at(output, name), 600);
  }
  return text::head(plain(output), 300);
}

/// Such as " 2-1" for a panel, and " (rung 2)" for a ladder.
std::string score_of(const json::Value& result) {
  const json::Value* votes = json::find(result, "votes");
  if (votes == nullptr) return {};
  if (const auto rung = json::optional_integer_at(json::member(result, "output"), "rung"))
    return fmt::format(" (rung {})", *rung);
  const std::int64_t positive = json::integer_at(json::member(result, "output"), "positive_votes");
  return fmt::format(" {}-{}", positive, std::ssize(json::elements(*votes)) - positive);
}

}  // namespace

Table::Cell outcome_cell(const json::Value& view) {
  const std::string verdict = text::head(plain(json::member(json::member(view, "result"), "verdict")), 24) +
                              score_of(json::member(view, "result"));
  switch (upshot_of(view)) {
    case Upshot::passed: return {verdict, Tone::good};
    case Upshot::done: return {"done", Tone::good};
    case Upshot::rejected: return {verdict, Tone::bad};
    case Upshot::flagged: return {verdict + " (flagged)", Tone::warning};
    case Upshot::lacks_verdict: return {"no verdict", Tone::warning};
    case Upshot::waiting:
      return {json::string_at(view, "state") == "leased" && json::member(view, "waiting").is_null()
                  ? "running"
                  : "waiting",
              Tone::warning};
    case Upshot::failed:
    case Upshot::cancelled: break;
  }
  return {json::string_at(view, "state"), Tone::warning};
}

std::string reason_given(const json::Value& view) {
  if (is_pruned(view)) return "Its text was erased at " + json::string_at(view, "pruned_at") + ".";
  const json::Value& result = json::member(view, "result");
  std::vector<std::string> lines;
  for (const json::Value& vote : json::elements(json::member(result, "votes"))) {
    lines.push_back(fmt::format("{} says {}: {}", json::string_at(vote, "seat"),
                                text::head(plain(json::member(vote, "verdict")), 24),
                                words_in(json::member(vote, "output"))));
  }
  return lines.empty() ? words_in(json::member(result, "output")) : text::joined(lines, "\n");
}

bool is_pruned(const json::Value& view) {
  return !json::member(view, "pruned_at").is_null();
}

bool is_carried(const json::Value& view) {
  return json::resolve(view, "/result/provenance/carried_from") != nullptr;
}

std::string outcome_of_tie(const json::Value& tie) {
  if (json::member(tie, "handoff_id").is_null()) return "not opened";
  return json::member(tie, "polarity").is_null() ? json::string_at(tie, "state")
                                                 : text::head(plain(json::member(tie, "verdict")), 24);
}

std::string plain(const json::Value& value) {
  return value.is_string() ? std::string(json::string_of(value)) : json::write(value);
}

std::string carrier_of(const json::Value& attempt) {
  const json::Value& provenance = json::member(attempt, "provenance");
  const auto route = json::optional_string_at(provenance, "route");
  if (const auto origin = json::optional_string_at(provenance, "carried_from"))
    return "as carried from " + *origin;
  if (const auto reviewer = json::optional_string_at(provenance, "reviewer"))
    return fmt::format("by {}, {}", *reviewer, route ? "on route " + *route : "through a relay");
  if (json::member(provenance, "transport") == "panel") return "by a count of the votes";
  if (json::member(provenance, "transport") == "relay") return "through a relay";
  if (const auto node = json::optional_string_at(provenance, "node"))
    return fmt::format("on route {} of node {}", route.value_or(""), *node);
  return route ? "on route " + *route : "by worker " + json::string_at(provenance, "worker_session_id");
}

void print_outline(const json::Value& value, std::string indent) {
  const auto next_line = [&] { return std::exchange(indent, std::string(text::length(indent), ' ')); };
  const auto has_parts = [](const json::Value& part) {
    return !json::elements(part).empty() || !json::members(part).empty();
  };
  if (!has_parts(value)) return print_paragraph(plain(value), indent);
  for (const json::Value& element : json::elements(value)) print_outline(element, next_line() + "- ");
  for (const auto& member : json::members(value)) {
    const std::string label = next_line().append(member.key()).append(":");
    if (has_parts(member.value())) print_line(label);
    print_outline(member.value(), has_parts(member.value()) ? indent + "  " : label + " ");
  }
}

}  // namespace bailiff::cli
