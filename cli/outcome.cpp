#include "cli/outcome.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {

Standing standing_of(const json::Value& view) {
  const json::Value& result = json::member(view, "result");
  if (result.is_null()) {
    const std::string state = json::string_at(view, "state");
    if (state == "cancelled") return Standing::cancelled;
    return state == "failed" ? Standing::failed : Standing::waiting;
  }
  const std::string polarity = json::string_at(result, "polarity");
  if (polarity == "negative") return Standing::rejected;
  if (polarity == "positive") {
    return std::ranges::count(json::strings_of(json::member(view, "flags")), "discarded_negative") > 0
               ? Standing::flagged
               : Standing::passed;
  }
  const bool owes_verdict = json::member(view, "semantic") == true &&
                            !json::elements(json::member(json::member(view, "policy"), "positive")).empty();
  return owes_verdict ? Standing::lacks_verdict : Standing::done;
}

Table::Cell outcome_cell(const json::Value& view) {
  const std::string verdict = text::head(plain(json::member(json::member(view, "result"), "verdict")), 24);
  switch (standing_of(view)) {
    case Standing::passed: return {verdict, Tone::good};
    case Standing::done: return {"done", Tone::good};
    case Standing::rejected: return {verdict, Tone::bad};
    case Standing::flagged: return {verdict + " (flagged)", Tone::warning};
    case Standing::lacks_verdict: return {"no verdict", Tone::warning};
    case Standing::waiting:
      return {json::string_at(view, "state") == "leased" && json::member(view, "waiting").is_null()
                  ? "running"
                  : "waiting",
              Tone::warning};
    case Standing::failed:
    case Standing::cancelled: break;
  }
  return {json::string_at(view, "state"), Tone::warning};
}

std::string plain(const json::Value& value) {
  return value.is_string() ? std::string(json::string_of(value)) : json::write(value);
}

std::string carrier_of(const json::Value& attempt) {
  const json::Value& provenance = json::member(attempt, "provenance");
  const auto route = json::optional_string_at(provenance, "route");
  if (const auto reviewer = json::optional_string_at(provenance, "reviewer"))
    return fmt::format("by {}, {}", *reviewer, route ? "on route " + *route : "through a relay");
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
