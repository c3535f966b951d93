#include "sim/record/survey.hpp"

namespace bailiff::sim {

json::Array whole_list(const Ask& ask, std::string_view operation, std::string_view list) {
  json::Array items;
  json::Value cursor;
  do {
    json::Value page = ask(operation, {{"limit", 1000}, {"cursor", cursor}});
    for (json::Value& item : page.at(list).as_array()) items.push_back(std::move(item));
    cursor = json::member(page, "next_cursor");
  } while (!cursor.is_null());
  return items;
}

Survey glance(const Ask& ask) {
  return {whole_list(ask, "list_handoffs", "handoffs"), whole_list(ask, "list_events", "events")};
}

Survey survey(const Ask& ask) {
  Survey all{.events = whole_list(ask, "list_events", "events"),
             .journal = whole_list(ask, "journal", "entries"),
             .items = whole_list(ask, "get_standing", "items")};
  // The audit finds a handoff that the journal does not know.
  for (const json::Value& entry : all.journal) {
    if (entry.at("action") == "submitted")
      all.handoffs.push_back(ask("get_handoff", {{"handoff_id", entry.at("subject")}}));
  }
  all.audit = ask("check", {});
  return all;
}

}  // namespace bailiff::sim
