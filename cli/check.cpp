#include <fmt/core.h>

#include "cli/connection.hpp"
#include "cli/terminal.hpp"
#include "json/write.hpp"

namespace bailiff::cli {
namespace {

json::Value audit(const Options& options) {
  json::Value report;
  try {
    with_client(find_existing_place(options), {},
                [&](Client& client) { report = body_of(client.call("check", json::Object())); });
  } catch (const UnreadableStore& failure) {
    const json::Object fault{{"handoff_id", nullptr}, {"detail", failure.what()}};
    report = {{"ok", false}, {"fault_count", 1}, {"faults", json::Array(1, fault)}};
  }
  return report;
}

void print_findings(const json::Value& report) {
  const auto counted = [&](std::string_view member, std::string_view noun) {
    return count_of(json::integer_at(report, member), noun);
  };
  for (const json::Value& fault : json::elements(json::member(report, "faults"))) {
    const auto id = json::optional_string_at(fault, "handoff_id");
    print_line(fmt::format("{}: {}", id ? "handoff " + *id : "store", json::string_at(fault, "detail")));
  }
  if (json::member(report, "ok") == true) {
    print_line(fmt::format("The store is sound: {}, {}, {}, {}.", counted("handoffs", "handoff"),
                           counted("results", "result"), counted("receipts", "receipt"),
                           counted("journal_entries", "journal entry")),
               Tone::good);
  } else {
    print_line(
        fmt::format("The store is damaged: {}. Keep a copy of the data folder, and restore it from a backup.",
                    counted("fault_count", "fault")),
        Tone::bad);
  }
}

}  // namespace

Exit check(const Options& options) {
  const json::Value report = audit(options);
  options.json ? print_json(json::write(report)) : print_findings(report);
  return json::member(report, "ok") == true ? Exit::ok : Exit::negative;
}

}  // namespace bailiff::cli
