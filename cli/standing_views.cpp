#include "cli/standing_views.hpp"

#include "cli/connection.hpp"
#include "cli/output/outcome.hpp"

namespace bailiff::cli {
namespace {

void read_view(Client& client, Entries& entries, std::size_t place, const Leniency& accepts,
               bool with_question) {
  client.send("get_handoff", {{"handoff_id", entries[place].id}, {"brief", !with_question}},
              [&, place, with_question](api::Response response) {
                json::Value& view = entries[place].view = body_of(std::move(response));
                // This output may go to a consumer.
                view.as_object().stable_erase("private");
                view.as_object().stable_erase("forbidden_text");
                const json::Value* appeal = appeal_in(view);
                if (appeal == nullptr) return entries.resize(place + 1);
                entries[place].is_superseded = accepts.appeals;
                if (place + 1 == entries.size())
                  entries.push_back({.id = json::string_at(*appeal, "handoff_id"), .needs_no_receipt = true});
                read_view(client, entries, place + 1, accepts, with_question);
              });
}

}  // namespace

bool is_clean_pass(const json::Value& standing) {
  return json::member(standing, "standing") == "pass" && json::member(standing, "appeal").is_null();
}

bool is_overruled(const json::Value& standing) {
  const json::Value* check = json::find(standing, "spot_check");
  return check != nullptr && check->at("handoff_id") == standing.at("handoff_id");
}

void read_views(Client& client, std::span<Entries> items, const Leniency& accepts, bool with_questions) {
  for (Entries& entries : items) {
    if (!entries.empty()) read_view(client, entries, 0, accepts, with_questions);
  }
  client.finish();
}

const json::Value* appeal_in(const json::Value& view) {
  const json::Value& appeal = json::member(view, "appealed_as");
  // To cancel an appeal is to withdraw it.
  return appeal.is_null() || json::member(appeal, "state") == "cancelled" ? nullptr : &appeal;
}

void take_note(Entries& entries, const json::Value& standing) {
  if (!entries.empty() && json::member(standing, "standing") != "failed")
    entries.front().note = json::string_at(standing, "note");
}

json::Object shown(json::Value standing) {
  json::Object& members = standing.as_object();
  for (const auto* name : {"consumed_by", "ignored", "is_recorded", "views"}) members.stable_erase(name);
  return std::move(members);
}

json::Value unasked(const std::string& resource_id, const std::string& gate, const Hash& fingerprint) {
  const json::Array is_new = json::array_of({"new"});
  return json::Object{{"resource_id", resource_id}, {"task_or_gate", gate}, {"handoff_id", nullptr},
                      {"standing", "unasked"},      {"why", is_new},        {"was", nullptr},
                      {"changed", is_new},          {"judge", nullptr},     {"findings", json::Array()},
                      {"appeal", nullptr},          {"note", nullptr},      {"fingerprint", fingerprint}};
}

json::Value standing_in(const json::Value& view) {
  constexpr std::array standings{"pass",    "neutral", "reject", "flagged",
                                 "flagged", "waiting", "failed", "failed"};
  json::Value standing = unasked(json::string_at(view, "resource_id"), json::string_at(view, "task_or_gate"),
                                 json::string_at(view, "fingerprint"));
  standing.at("handoff_id") = view.at("handoff_id");
  standing.at("standing") = standings.at(static_cast<std::size_t>(upshot_of(view)));
  standing.at("why").emplace_array();
  return standing;
}

}  // namespace bailiff::cli
