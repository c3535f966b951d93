#include "persistence/store.hpp"

#include <fmt/core.h>

namespace bailiff {

Problem StoreError::problem() const {
  if (fault_ == StoreFault::damaged) {
    return {Code::store_damaged, fmt::format("The store is damaged: {}. `bailiff check` lists the damage; "
                                             "restore it from a backup.",
                                             what())};
  }
  return {Code::store_unavailable, fmt::format("The store cannot be used: {}.", what())};
}

Dossier Store::dossier(HandoffKey key, Parts parts) {
  Dossier loaded{handoff(key), std::make_shared<const Texts>(texts(key, parts))};
  loaded.related = related(loaded.handoff);
  return loaded;
}

Found Store::look_up(const Lookup& lookup) {
  Found found;
  std::optional<SubjectKey> source = lookup.receipt_id ? find_receipt(*lookup.receipt_id) : lookup.source;
  for (const auto& name : lookup.handoff) {
    if (const auto key = source ? std::nullopt : find(name)) source = {SubjectKind::handoff, *key};
  }
  if (const auto key = lookup.event_id ? find_event(*lookup.event_id) : std::nullopt)
    source = {SubjectKind::event, *key};

  if (source && source->kind == SubjectKind::event) {
    found.event = event(source->key);
    if (found.event->handoff) {
      source = {SubjectKind::handoff, *found.event->handoff};
    } else {
      found.payload = std::make_shared<const std::string>(payload(source->key));
    }
  }
  if (source && source->kind == SubjectKind::handoff) {
    found.dossier = dossier(source->key, lookup.parts);
    found.checkpoint_was_submitted =
        lookup.submitted_checkpoint && checkpoint_was_submitted(source->key, *lookup.submitted_checkpoint);
  }
  if (lookup.session_id) found.session = session(*lookup.session_id);
  if (lookup.token_name) found.token = token_named(*lookup.token_name);
  if (lookup.account_of) found.account = account(*lookup.account_of);
  return found;
}

}  // namespace bailiff
