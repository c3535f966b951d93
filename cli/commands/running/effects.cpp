#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/output/terminal.hpp"
#include "json/write.hpp"

namespace bailiff::cli {
namespace {

Exit report(const Options& options, const json::Value& receipt) {
  const bool is_done = json::member(receipt, "effect") == "done";
  options.json ? print_json(json::write(receipt))
               : print_line(fmt::format("The effect of {} is {}", json::string_at(receipt, "receipt_id"),
                                        is_done ? "done."
                                                : fmt::format("pending, and {} will be called again.",
                                                              json::string_at(receipt, "consumer"))));
  return Exit::ok;
}

}  // namespace

Exit list_effects(const Options& options, bool only_in_doubt) {
  const json::Array effects =
      whole_list(options, "list_effects", "effects",
                 {{"effect", only_in_doubt ? json::Value("in_doubt") : json::Value()}});
  Table table({"RECEIPT", "EFFECT", "CONSUMER", "CALL", "SOURCE", "WHY"});
  bool any_in_doubt = false;
  for (const json::Value& effect : effects) {
    const bool in_doubt = json::member(effect, "effect") == "in_doubt";
    any_in_doubt = any_in_doubt || in_doubt;
    if (options.json) print_json(json::write(effect));
    table.add({json::string_at(effect, "receipt_id"),
               {json::string_at(effect, "effect"), in_doubt ? Tone::bad : Tone::plain},
               json::string_at(effect, "consumer"),
               std::to_string(json::integer_at(effect, "call", 1)),
               json::string_at(effect, "handoff_id") + json::string_at(effect, "event_id"),
               json::optional_string_at(effect, "detail").value_or("-")});
  }
  if (options.json) return Exit::ok;
  effects.empty() ? notify(only_in_doubt ? "No effect is in doubt." : "Every effect is confirmed.")
                  : table.print();
  if (any_in_doubt)
    notify(
        "Find out whether each one in doubt took place, and then: bailiff settle RECEIPT --call CALL "
        "--applied, or --not-applied");
  return Exit::ok;
}

Exit acknowledge(const Options& options, const std::string& receipt_id) {
  return report(options,
                call_once(find_existing_place(options), "ack", {{"receipt_id", as_text(receipt_id)}}));
}

Exit settle(const Options& options, const std::string& receipt_id, std::int64_t call, bool applied) {
  return report(options,
                call_once(find_existing_place(options), "settle_effect",
                          {{"receipt_id", as_text(receipt_id)}, {"call", call}, {"applied", applied}}));
}

}  // namespace bailiff::cli
