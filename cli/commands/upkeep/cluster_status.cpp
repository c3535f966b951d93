#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

Table::Cell state_cell(const json::Value& member) {
  const std::string state = json::string_at(member, "state");
  if (state == "lost") return {state, Tone::bad};
  if (state == "away" || state == "draining") return {state, Tone::warning};
  return {state, state == "active" || state == "working" ? Tone::good : Tone::plain};
}

std::string address_of(const json::Value& member) {
  return json::optional_string_at(member, "address").value_or("-");
}

void print_servers(const json::Value& cluster) {
  Table table({"SERVER", "STATE", "ADDRESS", "EPOCH"});
  const json::Value& epoch = json::member(cluster, "epoch");
  for (const json::Value& server : json::elements(json::member(cluster, "servers"))) {
    const bool has_epoch = json::member(server, "state") == "active" && !epoch.is_null();
    table.add({json::string_at(server, "name"), state_cell(server), address_of(server),
               has_epoch ? json::write(epoch) : "-"});
  }
  table.print();
}

void print_nodes(const json::Value& nodes) {
  if (json::elements(nodes).empty())
    return print_line("No node has joined. Start one with `bailiff node --join HOST:PORT`.");
  Table table({"NODE", "STATE", "ADDRESS", "RUNNING", "SINCE", "ROUTES"});
  for (const json::Value& node : json::elements(nodes)) {
    table.add({json::string_at(node, "name"), state_cell(node), address_of(node),
               fmt::format("{} of {}", json::integer_at(node, "running"), json::integer_at(node, "capacity")),
               json::string_at(node, "since"),
               text::joined(json::strings_of(json::member(node, "routes")), ", ")});
  }
  table.print();
}

}  // namespace

Exit cluster_status(const Options& options) {
  const json::Value cluster = call_once(find_existing_place(options), "get_cluster", {});
  if (options.json) {
    print_json(json::write(cluster));
  } else if (json::elements(json::member(cluster, "servers")).empty()) {
    print_line("No cluster is running on this store. `bailiff serve --cluster-cert FILE` starts one.");
  } else {
    print_servers(cluster);
    print_line();
    print_nodes(json::member(cluster, "nodes"));
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
