#include "rules/standing/items.hpp"

#include <algorithm>

#include "json/write.hpp"
#include "rules/intake/parts.hpp"
#include "rules/standing/standing.hpp"

namespace bailiff::rules {
namespace {

/// The latest that fits, and before any other one that this asker has asked about.
const Item* latest_of(const Namesakes& namesakes, const Asker& asker, const auto& fits) {
  const Item* found = nullptr;
  const auto is_own = [&](const Item& item) { return std::ranges::count(item.askers, asker) > 0; };
  for (const Item& item : namesakes.items) {
    if (fits(item) && (found == nullptr || is_own(item) || !is_own(*found))) found = &item;
  }
  return found;
}

const Item* holder_of_name(const Namesakes& namesakes, const Handoff& handoff) {
  return latest_of(namesakes, handoff.askers.at(0), [&](const Item& item) {
    return !item.is_gone && item.resource_id == handoff.resource_id;
  });
}

Step<Item> gone(Item item, const Occasion& occasion) {
  item.is_gone = true;
  json::Object facts = item_facts(item);
  return step_to(std::move(item), "item_gone", std::move(facts), occasion);
}

/// Whether it is now asked another question, or by another judge. If so, it sets `changed` and `was`.
bool note_change(Item& item, const Found& found, const Submission& submission, std::string_view gate) {
  const Docket& docket = found.docket.find(item.handoff_id) != nullptr ? found.docket : found.earlier;
  const Dossier* before = docket.find(item.handoff_id);
  if (item.revision == 0) {
    item.changed = {"new"};
    if (gate == submission.handoff.gate) return true;
    item.changed = {"judge"};
    const auto first = std::ranges::find(found.docket.cases, submission.handoff.gate,
                                         [](const Dossier& one) { return one.handoff.gate; });
    if (first != found.docket.cases.end()) item.was = read_standing(*first, found.docket).standing;
    return true;
  }
  if (item.fingerprint != submission.handoff.fingerprint) {
    item.changed = changed_parts(item.parts, submission.item.value().parts);
  } else if (before != nullptr && before->handoff.gate != gate) {
    item.changed = {"judge"};
  } else {
    return false;
  }
  item.was = before != nullptr ? std::optional(read_standing(*before, docket).standing) : std::nullopt;
  return true;
}

}  // namespace

const Item* item_continued(const Namesakes& namesakes, const Submission& submission) {
  const Handoff& handoff = submission.handoff;
  const ItemTerms& terms = submission.item.value();
  const auto has_its_text = [&](const Item& item) {
    const json::Value* text = item.parts.if_contains("text");
    return text != nullptr && *text == terms.parts.at("text");
  };
  const Item* holder = holder_of_name(namesakes, handoff);
  if (holder != nullptr && has_its_text(*holder)) return holder;
  const Item* moved = latest_of(namesakes, handoff.askers.at(0), [&](const Item& item) {
    return item.resource_id == terms.formerly && has_its_text(item);
  });
  if (moved != nullptr || terms.is_new) return moved;
  if (holder != nullptr) return holder;
  return latest_of(namesakes, handoff.askers.at(0),
                   [&](const Item& item) { return item.resource_id == handoff.resource_id; });
}

void record_item(Decision& decision, const Found& found, const Submission& submission, std::string_view gate,
                 const Occasion& occasion) {
  Transaction& transaction = decision.transaction;
  const std::string_view handoff_id = json::string_of(decision.reply.body.at("handoff_id"));
  const Handoff& handoff = submission.handoff;
  const ItemTerms& terms = submission.item.value();
  const Asker& asker = handoff.askers.at(0);
  const Item* before = item_continued(found.namesakes, submission);
  const bool has_asker = before != nullptr && std::ranges::count(before->askers, asker) > 0;
  if (has_asker && !before->is_gone && before->resource_id == handoff.resource_id &&
      before->fingerprint == handoff.fingerprint && before->handoff_id == handoff_id &&
      before->source == terms.source && before->places == terms.places && before->label == terms.label)
    return;

  transaction.censuses.push_back({SubjectKind::item, handoff.resource_id, found.namesakes.count});
  for (const Item& other : found.namesakes.items) {
    if (other.resource_id == handoff.resource_id)
      transaction.premises.push_back({other.key, other.revision, SubjectKind::item});
  }
  if (const Item* holder = holder_of_name(found.namesakes, handoff); holder != nullptr && holder != before)
    transaction.items.push_back(gone(*holder, occasion));

  Item item =
      before != nullptr
          ? *before
          : Item{.id = id_from(
                     "i_", json::hash_of_array({handoff.gate, handoff.resource_id, found.namesakes.count})),
                 .gate = handoff.gate,
                 .resource_id = handoff.resource_id};
  const bool has_changed = note_change(item, found, submission, gate);
  if (item.resource_id != handoff.resource_id) {
    std::erase(item.old_names, handoff.resource_id);
    item.old_names.push_back(std::exchange(item.resource_id, handoff.resource_id));
  }
  if (!has_asker) item.askers.push_back(asker);
  item.fingerprint = handoff.fingerprint;
  item.handoff_id = handoff_id;
  item.parts = terms.parts;
  item.source = terms.source;
  item.places = terms.places;
  item.label = terms.label;
  item.is_gone = false;
  if (has_changed) decision.reply.body["changed"] = json::array_of(item.changed);
  json::Object facts = item_facts(item);
  transaction.items.push_back(step_to(std::move(item), "item_asked", std::move(facts), occasion));
}

Decision note_gone(const Namesakes& namesakes, const Departure& departure, const Occasion& occasion) {
  Decision decision;
  for (const Item& item : namesakes.items) {
    if (!item.is_gone && item.gate == departure.gate && item.resource_id == departure.resource_id)
      decision.transaction.items.push_back(gone(item, occasion));
  }
  decision.reply.body = {{"task_or_gate", departure.gate}, {"resource_id", departure.resource_id}};
  return decision;
}

json::Object item_facts(const Item& item) {
  json::Object facts(8);
  facts["resource_id"] = item.resource_id;
  facts["task_or_gate"] = item.gate;
  facts["fingerprint"] = item.fingerprint;
  facts["handoff_id"] = item.handoff_id;
  facts["text"] = item.parts.contains("text") ? item.parts.at("text") : json::Value();
  facts["changed"] = json::array_of(item.changed);
  json::Array contexts;
  for (const auto& place : item.places) {
    if (place.key() == "text") continue;
    const json::Value* name = json::find(place.value(), "item");
    contexts.push_back(name != nullptr ? *name : json::member(place.value(), "file"));
  }
  if (!contexts.empty()) facts["contexts"] = std::move(contexts);
  if (item.was) facts["was"] = name_of(*item.was);
  if (item.is_gone) facts["is_gone"] = true;
  return facts;
}

Hash erased_mark(std::string_view gate, std::string_view resource_id) {
  return json::hash_of_array({"erased", gate, resource_id});
}

}  // namespace bailiff::rules
