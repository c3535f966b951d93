#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/output/outcome.hpp"
#include "json/write.hpp"

namespace bailiff::cli {
namespace {

std::string about(const json::Value& handoff) {
  return fmt::format("{}  {}: ", json::string_at(handoff, "handoff_id"),
                     json::string_at(handoff, "resource_id"));
}

void print_section(const json::Value& session, std::string_view list, std::string_view title,
                   std::string (*describe)(const json::Value&)) {
  const json::Array& items = json::elements(json::member(session, list));
  print_line();
  print_line(fmt::format("{}: {}", title, items.size()), Tone::faint);
  for (const json::Value& item : items) print_paragraph(describe(item), "  ");
}

}  // namespace

Exit show_session(const Options& options, const std::string& id, const SessionOptions& how) {
  const json::Value session =
      call_once(find_existing_place(options), "get_session",
                {{"session_id", as_text(id)}, {"consumer", text_or_null(how.consumer)}});
  if (options.json) {
    print_json(json::write(session));
    return Exit::ok;
  }
  print_line(fmt::format("Session {}, at version {}", id, json::integer_at(session, "version")));
  if (json::integer_at(session, "version") > 0) print_outline(json::member(session, "state"), "  ");
  print_section(session, "open", "Without a result", [](const json::Value& handoff) {
    return about(handoff) + json::optional_string_at(json::member(handoff, "waiting"), "reason")
                                .value_or(outcome_cell(handoff).text);
  });
  print_section(session, "unconsumed", "Not consumed",
                [](const json::Value& handoff) { return about(handoff) + outcome_cell(handoff).text; });
  print_section(session, "unconfirmed", "Effect not confirmed", [](const json::Value& receipt) {
    return fmt::format("{}  {}: {}", json::string_at(receipt, "receipt_id"),
                       json::string_at(receipt, "consumer"), json::string_at(receipt, "effect"));
  });
  if (json::member(session, "more") == true)
    notify("There are more than these. `bailiff list --session` pages through them.");
  return Exit::ok;
}

Exit put_session(const Options& options, const std::string& id, const SessionOptions& how) {
  const json::Value reply = call_once(find_place(options), "put_session",
                                      {{"session_id", as_text(id)},
                                       {"expected_version", how.expected_version},
                                       {"state", value_of(options, "--state", how.state)}});
  options.json
      ? print_json(json::write(reply))
      : print_line(fmt::format("Session {} is at version {}.", id, json::integer_at(reply, "version")));
  return Exit::ok;
}

}  // namespace bailiff::cli
