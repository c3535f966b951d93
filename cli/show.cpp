#include <fmt/core.h>

#include "cli/list.hpp"
#include "cli/session.hpp"
#include "cli/story.hpp"
#include "cli/terminal.hpp"
#include "json/write.hpp"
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

Exit show(const Options& options, const std::string& id) {
  json::Value view;
  with_client(find_existing_tenancy(options), {}, [&](Client& client) {
    api::Response response = client.call("get_handoff", json::Object{{"handoff_id", as_text(id)}});
    if (response.status == http_status(Code::not_found)) {
      if (const auto latest = latest_about(client, id))
        response = client.call("get_handoff", json::Object{{"handoff_id", *latest}});
    }
    view = body_of(std::move(response));
  });
  options.json ? print_json(json::write(view)) : print_story(view);
  return Exit::ok;
}

}  // namespace bailiff::cli
