#include "cli/handoffs.hpp"
#include "cli/story.hpp"
#include "cli/terminal.hpp"
#include "json/write.hpp"

namespace bailiff::cli {

Exit show(const Options& options, const std::string& id) {
  const json::Value view = call_about(options, id, "get_handoff");
  options.json ? print_json(json::write(view)) : print_story(view);
  return Exit::ok;
}

}  // namespace bailiff::cli
