#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr std::int64_t longest_poll_ms = 60000;

std::vector<std::string> cells_of(const json::Value& event) {
  std::vector<std::string> cells;
  for (const auto* name : {"event_id", "created_at", "type", "caller", "session_id", "resource_id"})
    cells.push_back(json::optional_string_at(event, name).value_or("-"));
  return cells;
}

Exit follow(const Options& options, json::Object filter) {
  filter["wait_ms"] = longest_poll_ms;
  const auto print = [&](const json::Value& event) {
    options.json ? print_json(json::write(event)) : print_line(text::joined(cells_of(event), "  "));
    flush_output();
    return true;
  };
  // It may hold the folder for days, so it must be a holder that a `run` can work through.
  with_client(find_place(options, Dispatch::awaited), {},
              [&](Client& client) { for_each_listed(client, "list_events", "events", filter, print); });
  return Exit::ok;
}

}  // namespace

Exit post_event(const Options& options, const EventOptions& event) {
  const json::Value reply = call_once(find_place(options), "post_event",
                                      {{"type", text_or_null(event.type)},
                                       {"idempotency_key", as_text(event.key)},
                                       {"payload", value_of(options, "--payload", event.payload)},
                                       {"session_id", text_or_null(event.session)},
                                       {"resource_id", text_or_null(event.resource)}});
  options.json ? print_json(json::write(reply)) : print_line(json::string_at(reply, "event_id"));
  return Exit::ok;
}

Exit list_events(const Options& options, const EventOptions& which) {
  json::Object filter{{"type", text_or_null(which.type)}, {"session_id", text_or_null(which.session)}};
  if (which.follow) return follow(options, std::move(filter));
  const json::Array events = whole_list(options, "list_events", "events", filter);
  Table table({"EVENT", "TIME", "TYPE", "FROM", "SESSION", "RESOURCE"});
  for (const json::Value& event : events) {
    const auto cells = cells_of(event);
    options.json ? print_json(json::write(event)) : table.add({cells.begin(), cells.end()});
  }
  if (!options.json) events.empty() ? notify("There are no such events.") : table.print();
  return Exit::ok;
}

}  // namespace bailiff::cli
