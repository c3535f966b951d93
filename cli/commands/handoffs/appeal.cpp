#include <fmt/core.h>

#include "cli/handoffs.hpp"
#include "cli/output/terminal.hpp"
#include "gates/gate_file.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

/// A gate's name, or those in its file.
std::set<std::string> gates_meant(const Options& options, const std::string& argument) {
  if (std::error_code missing; !std::filesystem::is_regular_file(argument, missing))
    return {as_text(argument)};
  std::set<std::string> names;
  // Any text makes it a template, and none is read.
  for (const gates::Gate& gate :
       gates::read_gates({.gate_file = argument, .arguments = {"."}, .encoding = options.encoding}))
    names.insert(gate.name);
  return names;
}

Exit appeal_rejects(const Options& options, const std::string& argument, json::Object request,
                    const LocalIdentity& identity) {
  const std::set<std::string> gates = gates_meant(options, argument);
  std::vector<std::string> lines;
  Exit exit = Exit::ok;
  with_client(find_existing_place(options), identity, [&](Client& client) {
    std::vector<std::pair<std::string, std::string>> rejects;
    bool is_known = false;
    for (const std::string& gate : gates) {
      for_each_listed(
          client, "get_standing", "items", {{"task_or_gate", gate}}, [&](const json::Value& item) {
            if (json::member(item, "standing") == "reject")
              rejects.emplace_back(json::string_at(item, "resource_id"), json::string_at(item, "handoff_id"));
            is_known = true;
            return true;
          });
    }
    if (!is_known)
      throw Failure(Exit::bad_input,
                    fmt::format("No run of the gate {} is on record. `bailiff status` shows those that are.",
                                argument));
    for (const auto& [name, id] : rejects) {
      request["handoff_id"] = id;
      const api::Response response = client.call("appeal", client.keyed("appeal", request));
      if (!response.ok()) {
        complain(fmt::format("{}: {}", name, json::string_at(response.body, "detail")));
        exit = std::max(exit, response.status < 500 ? Exit::bad_input : Exit::unfinished);
      } else {
        lines.push_back(options.json
                            ? json::write(response.body)
                            : fmt::format("{} {} as {}.", name,
                                          response.status == 201 ? "is appealed" : "was appealed before,",
                                          json::string_at(response.body, "handoff_id")));
      }
    }
    if (rejects.empty()) notify("No item stands rejected there.");
  });
  for (const std::string& line : lines) options.json ? print_json(line) : print_line(line);
  if (!options.json && !lines.empty()) print_line("Run the gate again to get the new verdicts.");
  return exit;
}

}  // namespace

Exit appeal(const Options& options, const std::string& id, const AppealOptions& how,
            const InputOptions& authority) {
  json::Object request{{"reason", as_text(how.reason)},
                       {"target_worker_class", text_or_null(how.worker_class)},
                       {"source_session_id", text_or_null(authority.session)}};
  if (how.rejected_at)
    return appeal_rejects(options, *how.rejected_at, std::move(request), {authority.grants});
  if (id.empty()) throw Failure(Exit::bad_input, "Name an item or a handoff, or give --rejected GATE.");
  const json::Value reply = call_about(options, id, "appeal", std::move(request), {}, {authority.grants});
  if (options.json) {
    print_json(json::write(reply));
    return Exit::ok;
  }
  const std::string appeal_id = json::string_at(reply, "handoff_id");
  const std::string state = json::string_at(reply, "state");
  print_line(fmt::format("The appeal is {}, at the gate {}. The first verdict stands in the record.",
                         appeal_id, json::string_at(reply, "task_or_gate")));
  if (const auto ignored = json::strings_of(json::member(reply, "ignored")); !ignored.empty())
    notify(fmt::format("That verdict had been appealed before, so this was ignored: {}.",
                       text::joined(ignored, ", ")));
  const json::Value view = call_once(find_place(options), "get_handoff", {{"handoff_id", appeal_id}});
  if (const json::Value& waiting = json::member(view, "waiting");
      json::member(waiting, "cause") == "execution_unavailable") {
    print_line("It waits for a judge. " + json::string_at(waiting, "reason"));
    return Exit::ok;
  }
  print_line(state == "queued" ? "Run the gate again to get the new verdict."
                               : fmt::format("It is {}: bailiff show {}", state, appeal_id));
  return Exit::ok;
}

}  // namespace bailiff::cli
