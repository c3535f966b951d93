#include "cli/handoffs.hpp"

#include <fmt/core.h>

#include "cli/terminal.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

std::optional<std::string> latest_about(Client& client, const std::string& resource) {
  std::optional<std::string> latest;
  std::int64_t count = 0;
  for_each_handoff(client, {{"resource_id", resource}}, [&](const json::Value& view) {
    latest = json::string_at(view, "handoff_id");
    ++count;
    return true;
  });
  if (count > 1)
    notify(fmt::format("This is the latest of {}. For all of them: bailiff list --resource {}",
                       count_of(count, "handoff"), text::shell_word(resource)));
  return latest;
}

}  // namespace

void for_each_handoff(Client& client, json::Object filter,
                      const std::function<bool(const json::Value&)>& take) {
  do {
    const json::Value page = body_of(client.call("list_handoffs", filter));
    for (const json::Value& view : json::elements(json::member(page, "handoffs"))) {
      if (!take(view)) return;
    }
    filter["cursor"] = json::member(page, "next_cursor");
  } while (!filter["cursor"].is_null());
}

json::Value call_about(const Options& options, const std::string& name, std::string_view operation,
                       json::Object body) {
  json::Value reply;
  with_client(find_existing_tenancy(options), {}, [&](Client& client) {
    const auto call = [&](const std::string& id) {
      body["handoff_id"] = id;
      return client.call(operation, client.keyed(operation, body));
    };
    api::Response response = call(as_text(name));
    if (response.status == http_status(Code::not_found)) {
      if (const auto latest = latest_about(client, name)) response = call(*latest);
    }
    reply = body_of(std::move(response));
  });
  return reply;
}

}  // namespace bailiff::cli
