#include <fmt/core.h>

#include "cli/handoffs.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {

Exit cancel(const Options& options, const std::string& id) {
  const json::Value view = call_about(options, id, "cancel");
  options.json ? print_json(json::write(view))
               : print_line(fmt::format("Cancelled {}. `bailiff retry {}` queues it again.",
                                        json::string_at(view, "resource_id"), text::shell_word(id)));
  if (const auto origin = json::optional_string_at(view, "follows")) {
    notify(fmt::format(
        "The same question was first asked as {0}, which is as it was. To stop that too: bailiff cancel {0}",
        text::shell_word(*origin)));
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
