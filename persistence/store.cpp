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

Handoff Store::with_kin(Handoff loaded) {
  if (!loaded.ties) return loaded;
  constexpr std::size_t most_kin = 64;
  const Ties& ties = *loaded.ties;
  std::vector<Handoff> kin;
  const auto add = [&](const std::string& id) {
    try {
      if (const auto key = id.empty() ? std::nullopt : find(id)) kin.push_back(handoff(*key));
    } catch (const StoreError& error) {
      if (error.fault() != StoreFault::damaged) throw;
    }
  };
  add(ties.seat_of.value_or(loaded.id));
  if (const auto head = kin.empty() ? nullptr : kin.front().ties; head && head->panel) {
    for (const PanelSeat& seat : head->panel->seats) add(seat.handoff_id);
  }
  if (ties.appeal) add(ties.appeal->of);
  // An appeal may have been appealed in turn.
  for (auto next = ties.appealed_as; next && kin.size() < most_kin;) {
    add(*next);
    next = !kin.empty() && kin.back().id == *next && kin.back().ties ? kin.back().ties->appealed_as
                                                                     : std::nullopt;
  }
  loaded.kin = std::make_shared<const std::vector<Handoff>>(std::move(kin));
  return loaded;
}

Dossier Store::dossier(HandoffKey key, Parts parts) {
  Dossier loaded{with_kin(handoff(key))};
  Texts own = texts(key, parts);
  if (loaded.handoff.panel() != nullptr && loaded.handoff.result) {
    for (const Handoff* seat : loaded.handoff.other_seats()) {
      if (seat->result) own.votes[seat->id] = texts(seat->key, Parts::all_but_question).output;
    }
  }
  loaded.texts = std::make_shared<const Texts>(std::move(own));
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
