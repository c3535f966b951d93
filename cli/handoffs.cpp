#include "cli/handoffs.hpp"

#include <fmt/core.h>

#include "cli/output/outcome.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

/// The one that stands. Where no run has said which does, or several gates have one, none is guessed.
std::optional<std::string> only_one_about(Client& client, const std::string& resource) {
  std::vector<std::string> ids;
  std::vector<std::string> described;
  const std::string path = resource_named(client, resource);
  for_each_listed(client, "get_standing", "items", {{"resource_id", path}}, [&](const json::Value& item) {
    ids.push_back(json::string_at(item, "handoff_id"));
    described.push_back(fmt::format("  {}  {} at {}", ids.back(), json::string_at(item, "standing"),
                                    json::string_at(item, "task_or_gate")));
    return true;
  });
  if (ids.empty()) {
    for_each_listed(client, "list_handoffs", "handoffs", {{"resource_id", path}, {"without_seats", true}},
                    [&](const json::Value& view) {
                      if (!json::member(view, "appeal_of").is_null()) return true;
                      ids.push_back(json::string_at(view, "handoff_id"));
                      described.push_back(fmt::format(
                          "  {}  {} at {}, asked {}", ids.back(), outcome_cell(view).text,
                          json::string_at(view, "task_or_gate"), json::string_at(view, "created_at")));
                      return true;
                    });
  }
  if (ids.size() <= 1) return ids.empty() ? std::nullopt : std::optional(ids.front());
  for (const auto& line : described) notify(line);
  throw Failure(Exit::bad_input, fmt::format("{} has these {}. Name one by its id.", path,
                                             count_of(std::ssize(ids), "handoff")));
}

[[noreturn]] void refuse_as_unknown(Client& client, const std::string& name) {
  constexpr std::size_t most_compared = 2000;
  std::vector<std::string> names;
  for_each_listed(client, "list_items", "items", {}, [&](const json::Value& item) {
    names.push_back(json::string_at(item, "resource_id"));
    return names.size() < most_compared;
  });
  const auto meant = text::likely_meant(name, names);
  throw Failure(Exit::bad_input,
                fmt::format("There is no item or handoff '{}'. {}", name,
                            meant ? "Did you mean " + text::shell_word(*meant) + "?"
                                  : "Give an item's whole name, as `bailiff status` shows it."));
}

}  // namespace

bool has_handoff_about(Client& client, const std::string& resource_id) {
  bool found = false;
  for_each_listed(client, "list_handoffs", "handoffs", {{"resource_id", resource_id}, {"limit", 1}},
                  [&](const json::Value&) {
                    found = true;
                    return false;
                  });
  return found;
}

std::string resource_named(Client& client, const std::string& argument) {
  const std::string given = as_text(argument);
  return given.starts_with("./") && !has_handoff_about(client, given) ? given.substr(2) : given;
}

json::Value call_about(const Options& options, const std::string& name, std::string_view operation,
                       json::Object body, const std::function<void(Client&, const json::Value&)>& then,
                       const LocalIdentity& identity) {
  json::Value reply;
  with_client(find_existing_place(options), identity, [&](Client& client) {
    const auto call = [&](const std::string& id) {
      body["handoff_id"] = id;
      return client.call(operation, client.keyed(operation, body));
    };
    api::Response response = call(as_text(name));
    if (response.status == http_status(Code::not_found)) {
      const auto id = only_one_about(client, name);
      if (!id) refuse_as_unknown(client, as_text(name));
      response = call(*id);
    }
    reply = body_of(std::move(response));
    if (then) then(client, reply);
  });
  return reply;
}

}  // namespace bailiff::cli
