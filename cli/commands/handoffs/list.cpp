#include "cli/connection.hpp"
#include "cli/output/outcome.hpp"
#include "json/write.hpp"

namespace bailiff::cli {

Exit list(const Options& options, const ListOptions& which) {
  json::Object filter;
  for (const auto& [name, value] :
       {std::pair("state", which.state), std::pair("source_session_id", which.session),
        std::pair("task_or_gate", which.gate), std::pair("resource_id", which.resource)}) {
    if (value) filter[name] = as_text(*value);
  }
  // Nothing is printed until the folder has been left, or a pager could keep a `run` waiting for it.
  std::vector<std::string> lines;
  Table table({"HANDOFF", "STATE", "VERDICT", "GATE", "RESOURCE"});
  std::size_t count = 0;
  const auto take = [&](const json::Value& view) {
    if (options.json) {
      lines.push_back(json::write(view));
    } else {
      table.add({json::string_at(view, "handoff_id"), json::string_at(view, "state"),
                 json::member(view, "result").is_null() ? Table::Cell("-") : outcome_cell(view),
                 json::string_at(view, "task_or_gate"), json::string_at(view, "resource_id")});
    }
    return ++count != which.limit;
  };
  if (Place place = find_place(options); place.has_store()) {
    with_client(std::move(place), {},
                [&](Client& client) { for_each_listed(client, "list_handoffs", "handoffs", filter, take); });
  }

  for (const auto& line : lines) print_json(line);
  if (options.json) return Exit::ok;
  if (count == 0) {
    notify(filter.empty() ? "There are no handoffs yet." : "No handoff matches.");
  } else {
    table.print();
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
