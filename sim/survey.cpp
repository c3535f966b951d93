#include "sim/survey.hpp"

namespace bailiff::sim {
namespace {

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

}  // namespace

Survey glance(const Ask& ask) {
  return {whole_list(ask, "list_handoffs", "handoffs"), whole_list(ask, "list_events", "events")};
}

Survey survey(const Ask& ask) {
  Survey all = glance(ask);
  for (json::Value& view : all.handoffs) view = ask("get_handoff", {{"handoff_id", view.at("handoff_id")}});
  all.journal = whole_list(ask, "journal", "entries");
  all.audit = ask("check", {});
  return all;
}

}  // namespace bailiff::sim
