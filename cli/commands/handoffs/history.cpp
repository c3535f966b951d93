#include <fmt/core.h>

#include "cli/handoffs.hpp"
#include "cli/output/outcome.hpp"
#include "cli/output/verdicts.hpp"
#include "json/write.hpp"

namespace bailiff::cli {
namespace {

constexpr std::size_t max_reason_lines = 24;

/// `told` has the handoffs whose reasons have been given.
void print_handoff(const json::Value& view, const std::string& name, std::set<std::string>& told) {
  const Table::Cell outcome = outcome_cell(view);
  print_line(fmt::format("  {}: {}  {}{}", json::string_at(view, "task_or_gate"), outcome.text,
                         json::string_at(view, "handoff_id"),
                         json::member(view, "stands") == true ? "  (stands now)" : ""),
             outcome.tone);
  const std::string indent(4, ' ');
  const auto changed = json::strings_of(json::member(view, "changed"));
  if (!changed.empty() && changed.front() != "new" && !told.empty())
    print_line(fmt::format("{}Asked as {}.", indent, cause_of(changed)), Tone::faint);
  if (json::string_at(view, "resource_id") != name)
    print_line(fmt::format("{}It was then named {}.", indent, json::string_at(view, "resource_id")),
               Tone::faint);
  told.insert(json::string_at(view, "handoff_id"));
  const json::Value* origin = json::resolve(view, "/result/provenance/carried_from");
  if (origin != nullptr)
    print_line(fmt::format("{}Carried from {}.", indent, json::string_of(*origin)), Tone::faint);
  if (origin != nullptr && told.contains(std::string(json::string_of(*origin)))) return;
  if (const json::Value& appeal = json::member(view, "appeal_of"); !appeal.is_null())
    print_paragraph(fmt::format("Appealed by {}: {}", json::string_at(appeal, "caller"),
                                json::string_at(appeal, "reason")),
                    indent, max_reason_lines);
  if (!json::member(view, "result").is_null())
    return print_paragraph(reason_given(view), indent, max_reason_lines);
  for (const json::Value& seat : json::elements(json::member(json::member(view, "panel"), "seats")))
    print_line(fmt::format("{}{}: {}", indent, json::string_at(seat, "name"), outcome_of_tie(seat)));
}

}  // namespace

Exit history(const Options& options, const std::string& resource) {
  std::string id;
  json::Value reply;
  with_client(find_existing_place(options), {}, [&](Client& client) {
    id = resource_named(client, resource);
    reply = body_of(client.call("get_history", json::Object{{"resource_id", id}}));
  });
  const json::Array& versions = json::elements(json::member(reply, "versions"));
  if (versions.empty())
    throw Failure(Exit::bad_input,
                  fmt::format("Nothing was asked about {}. `bailiff list` shows the resources.", id));
  if (options.json) {
    print_json(json::write(reply));
    return Exit::ok;
  }
  if (json::member(reply, "more") == true)
    notify("These are only its latest versions. `bailiff export` has them all.");
  std::set<std::string> told;
  for (const json::Value& version : versions) {
    if (&version != versions.begin()) print_line();
    print_line(fmt::format("Version {}, first asked {}", json::integer_at(version, "version"),
                           json::string_at(version, "first_asked_at")));
    for (const json::Value& view : json::elements(json::member(version, "handoffs")))
      print_handoff(view, id, told);
  }
  return Exit::ok;
}

}  // namespace bailiff::cli
