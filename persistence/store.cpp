#include "persistence/store.hpp"

#include <fmt/core.h>

#include "rules/authority.hpp"
#include "rules/spend.hpp"

namespace bailiff {
namespace {

Caller caller_named(Store& store, const std::string& name) {
  if (name == local_caller().name) return local_caller();
  const auto token = store.token_named(name);
  return token ? rules::caller_with(*token) : Caller{name};
}

std::vector<CapSet> caps_set(Store& store, const Budget& budget) {
  std::vector<CapSet> all;
  if (budget.revision == 0) return all;
  for (const JournalEntry& entry : store.journal_of({SubjectKind::budget, budget.key}))
    all.push_back({rules::cap_in_facts(entry.facts), entry.caller,
                   caller_named(store, entry.caller).may(Scope::admin)});
  return all;
}

bool names(const JournalEntry& entry, std::string_view session_id) {
  const auto is_it = [&](const json::Value& holder) {
    return json::string_at(holder, "session_id") == session_id;
  };
  const json::Value facts = entry.facts;
  return is_it(facts) || std::ranges::any_of(json::elements(json::member(facts, "askers")), is_it);
}

std::int64_t latest_call(Store& store, SubjectKey source, std::string_view receipt_id) {
  return 1 + std::ranges::count_if(store.journal_of(source), [&](const JournalEntry& entry) {
           const json::Value* id = entry.facts.if_contains("receipt_id");
           return entry.action == "settled" && id != nullptr && json::string_of(*id) == receipt_id;
         });
}

}  // namespace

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
  constexpr std::size_t most_appeals = 64;
  const Ties& ties = *loaded.ties;
  std::vector<Handoff> kin;
  const auto add = [&](const std::string& id) {
    try {
      if (const auto key = id.empty() ? std::nullopt : find(id)) kin.push_back(handoff(*key));
    } catch (const StoreError& error) {
      if (error.fault() != StoreFault::damaged) throw;
    }
  };
  const auto add_for_its_ties = [&](const std::string& id) {
    add(id);
    return !kin.empty() && kin.back().id == id && kin.back().ties ? *kin.back().ties : Ties();
  };
  // Back through all that were appealed against, to the first verdict.
  Ties first = add_for_its_ties(ties.seat_of.value_or(loaded.id));
  for (std::set<std::string> seen; first.appeal && seen.insert(first.appeal->of).second;)
    first = add_for_its_ties(first.appeal->of);
  if (first.panel) {
    for (const PanelSeat& seat : first.panel->seats) add(seat.handoff_id);
  }
  // An appeal may have been appealed in turn.
  auto next = ties.appealed_as;
  for (std::size_t count = 0; next && count < most_appeals; ++count)
    next = add_for_its_ties(*next).appealed_as;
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

OpenEffect Store::open_effect_with_call(std::int64_t number) {
  OpenEffect effect = open_effect(number);
  if (const auto source = find_receipt(effect.receipt.id))
    effect.call = latest_call(*this, *source, effect.receipt.id);
  return effect;
}

std::optional<Caller> Store::owner_of(const std::string& session_id) {
  if (const Session stored = session(session_id); stored.revision > 0)
    return caller_named(*this, first_caller({SubjectKind::session, stored.key}).value_or(""));
  std::map<std::int64_t, Caller> by_sequence;
  for (const HandoffKey key : gather(&Store::list, {.source_session_id = session_id, .limit = INT64_MAX})) {
    const auto entries = journal_of({SubjectKind::handoff, key});
    const auto asked =
        std::ranges::find_if(entries, [&](const JournalEntry& entry) { return names(entry, session_id); });
    if (asked == entries.end()) continue;
    by_sequence.emplace(asked->sequence, caller_named(*this, asked->caller));
    // An old question may have been asked again only lately, but none that follows this one is older.
    if (asked == entries.begin()) break;
  }
  const EventFilter posted{.session_id = session_id, .limit = 1};
  for (const std::int64_t key :
       is_named(session_id) ? gather(&Store::list_events, posted) : std::vector<std::int64_t>()) {
    for (const JournalEntry& entry : journal_of({SubjectKind::event, key}))
      by_sequence.emplace(entry.sequence, caller_named(*this, entry.caller));
  }
  // An admin may cap a session for someone else to use.
  for (const JournalEntry& entry : journal_of({SubjectKind::budget, account(session_id).budget.key})) {
    if (Caller caller = caller_named(*this, entry.caller); !caller.may(Scope::admin))
      by_sequence.emplace(entry.sequence, std::move(caller));
  }
  return by_sequence.empty() ? std::nullopt : std::optional(by_sequence.begin()->second);
}

Found Store::look_up(const Lookup& lookup) {
  Found found;
  std::optional<SubjectKey> source = lookup.receipt_id ? find_receipt(*lookup.receipt_id) : lookup.source;
  if (source && lookup.receipt_id && lookup.with_call)
    found.call = latest_call(*this, *source, *lookup.receipt_id);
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
  if (lookup.with_state) found.state = state_of(found.session);
  if (lookup.owner_of) found.owner = owner_of(*lookup.owner_of);
  if (lookup.token_name) found.token = token_named(*lookup.token_name);
  if (lookup.account_of) found.account = account(*lookup.account_of);
  if (lookup.with_caps_set) found.caps_set = caps_set(*this, found.account.budget);
  return found;
}

}  // namespace bailiff
