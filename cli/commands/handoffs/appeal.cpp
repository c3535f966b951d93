#include <fmt/core.h>

#include "cli/handoffs.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {

Exit appeal(const Options& options, const std::string& id, const AppealOptions& how,
            const InputOptions& authority) {
  json::Object request{{"reason", as_text(how.reason)},
                       {"target_worker_class", text_or_null(how.worker_class)},
                       {"source_session_id", text_or_null(authority.session)}};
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
  print_line(state == "queued"
                 ? "`bailiff serve` hears it, as does the `bailiff run` that asked the question."
                 : fmt::format("It is {}: bailiff show {}", state, appeal_id));
  return Exit::ok;
}

}  // namespace bailiff::cli
