#include "sim/record/archive.hpp"

#include "messages/codecs.hpp"
#include "persistence/store.hpp"

namespace bailiff::sim {

void Archive::copy_from(Store& store) {
  for (const HandoffKey key : store.gather(&Store::list, {.without_pruned = true, .limit = INT32_MAX})) {
    const Texts texts = *store.texts(key, Parts::all);
    handoffs_[store.handoff(key).id] = {read_part(texts.question), read_part(texts.output),
                                        json::member(read_part(texts.enclosures), "appeal_reason")};
  }
  for (const std::int64_t key : store.gather(&Store::list_events, {.limit = INT32_MAX, .with_payload = true}))
    payloads_[store.event(key).id] = read_part(store.payload(key));
}

void Archive::put_back(Survey& stored) const {
  std::map<std::string, Kept> all = handoffs_;
  for (json::Value& view : stored.handoffs) {
    const std::string id = json::string_at(view, "handoff_id");
    // A verdict that is carried from an erased one never had its texts.
    const json::Value& by = json::member(json::member(view, "result"), "provenance");
    if (const auto origin = all.find(json::string_at(by, "carried_from")); origin != all.end()) {
      Kept& own = all.try_emplace(id, origin->second).first->second;
      if (own.output.is_null()) own.output = origin->second.output;
    }
    const auto kept = all.find(id);
    if (kept == all.end() || json::member(view, "pruned_at").is_null()) continue;
    view.as_object()["question"] = kept->second.question;
    if (json::Object* result = view.at("result").if_object()) (*result)["output"] = kept->second.output;
    if (json::Object* appeal = view.at("appeal_of").if_object())
      (*appeal)["reason"] = kept->second.appeal_reason;
  }
  for (json::Value& view : stored.events) {
    const auto kept = payloads_.find(json::string_at(view, "event_id"));
    if (kept != payloads_.end() && !json::member(view, "pruned_at").is_null())
      view.as_object()["payload"] = kept->second;
  }
}

}  // namespace bailiff::sim
