#include <algorithm>

#include "json/write.hpp"
#include "persistence/store.hpp"
#include "rules/authority/authority.hpp"
#include "rules/evidence/replay.hpp"
#include "rules/spend/spend.hpp"
#include "state/draft.hpp"

namespace bailiff {
namespace {

using state::Of;
using state::place_of;
using state::WorkingSet;

template <class Kind>
std::optional<Kind> named(WorkingSet& set, Of of, std::string_view text) {
  const state::SharedRecord record = set.named(of, text);
  return record ? std::optional(std::get<Kind>(*record)) : std::nullopt;
}

std::optional<SubjectKey> subject_named(WorkingSet& set, Of of, std::string_view text) {
  const state::SharedRecord record = set.named(of, text);
  return record ? std::optional(state::subject_at(place_of(*record))) : std::nullopt;
}

/// In the order of their keys.
template <class Kind>
std::vector<Kind> next_records(WorkingSet& set, std::int64_t after, std::int64_t limit) {
  std::vector<Kind> found;
  while (after < set.last_key<Kind>() && std::ssize(found) < limit) {
    std::vector<state::Place> places(
        std::min({set.last_key<Kind>() - after, limit - std::ssize(found), state::rows_in_a_read}));
    for (state::Place& place : places) place = place_of<Kind>(++after);
    set.fetch_records(places);
    for (const state::Place place : places) {
      if (const state::SharedRecord record = set.find(place)) found.push_back(std::get<Kind>(*record));
    }
  }
  return found;
}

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

std::vector<JournalEntry> entries_about(Store& store, SubjectKey source, std::string_view receipt_id) {
  std::vector<JournalEntry> entries = store.journal_of(source);
  std::erase_if(entries, [&](const JournalEntry& entry) {
    const json::Value* id = entry.facts.if_contains("receipt_id");
    return id == nullptr || json::string_of(*id) != receipt_id;
  });
  return entries;
}

std::int64_t latest_call(const std::vector<JournalEntry>& of_a_receipt) {
  return 1 + std::ranges::count(of_a_receipt, "settled", &JournalEntry::action);
}

}  // namespace

std::optional<HandoffKey> Store::find(std::string_view name) {
  const auto subject = subject_named(set(), Of::handoff_id, name);
  return subject ? std::optional(subject->key) : std::nullopt;
}

bool Store::has(SubjectKey subject) {
  WorkingSet& records = set();
  bool is_there = subject.key > 0 && subject.key < state::places_of_a_kind;
  damage_in([&] { is_there = is_there && records.find(place_of(subject)); });
  return is_there;
}

Handoff Store::handoff(HandoffKey key) {
  if (key >= state::places_of_a_kind) throw state::missing(0);
  return *set().get<Handoff>(key);
}

std::shared_ptr<const Texts> Store::texts(HandoffKey key, Parts parts) {
  return set().texts(key, parts);
}

Listed Store::list(const HandoffFilter& filter) {
  return state::list(set(), filter);
}

std::optional<Memo> Store::memo(const Hash& key) {
  return set().memo(key);
}

Handoff Store::with_kin(Handoff loaded) {
  if (!loaded.ties) return loaded;
  constexpr std::size_t most_appeals = 64;
  const Ties& ties = *loaded.ties;
  std::vector<Handoff> kin;
  const auto add = [&](const std::string& id) {
    damage_in([&] {
      if (const auto key = id.empty() ? std::nullopt : find(id)) kin.push_back(handoff(*key));
    });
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
  if (loaded.is_appeal() && !loaded.result) {
    std::vector<Attempt> rulings;
    damage_in([&] {
      for (const state::Place place : set().all_keys(state::term_for(Of::fingerprint, loaded.fingerprint))) {
        const auto other = set().get<Handoff>(place);
        const bool asks_it = other->fingerprint == loaded.fingerprint ||
                             std::ranges::count(other->filing.aliases, loaded.fingerprint) > 0;
        if (asks_it && other->result && other->panel() == nullptr && other->aside() != Aside::measure &&
            other->base_gate() == loaded.base_gate())
          rulings.push_back(other->attempts.back());
      }
    });
    loaded.rulings = std::make_shared<const std::vector<Attempt>>(std::move(rulings));
  }
  loaded.kin = std::make_shared<const std::vector<Handoff>>(std::move(kin));
  return loaded;
}

Dossier Store::dossier(HandoffKey key, Parts parts) {
  Dossier loaded{with_kin(handoff(key)), texts(key, parts)};
  if (loaded.handoff.panel() != nullptr && loaded.handoff.result) {
    Texts with_votes = *loaded.texts;
    for (const Handoff* seat : loaded.handoff.other_seats()) {
      if (seat->result && (!seat->pruned || loaded.handoff.pruned))
        with_votes.votes[seat->id] = texts(seat->key, Parts::all_but_question)->output;
    }
    loaded.texts = std::make_shared<const Texts>(std::move(with_votes));
  }
  for (const auto& record :
       set().all_named(Of::fingerprint, loaded.handoff.fingerprint, most_relatives + 1)) {
    const auto& other = std::get<Handoff>(*record);
    if (other.key != key && loaded.related.size() < most_relatives)
      loaded.related.push_back({other.id, other.gate, other.state});
  }
  return loaded;
}

std::optional<std::int64_t> Store::find_event(std::string_view id) {
  const auto subject = subject_named(set(), Of::event_id, id);
  return subject ? std::optional(subject->key) : std::nullopt;
}

Event Store::event(std::int64_t key) {
  return *set().get<Event>(key);
}

std::int64_t Store::last_event() {
  return set().last_key<Event>();
}

std::string Store::payload(std::int64_t event) {
  return set().text_at(place_of<Event>(event));
}

Listed Store::list_events(const EventFilter& filter) {
  return state::list(set(), filter);
}

Session Store::session(std::string_view id) {
  return named<Session>(set(), Of::session_id, id).value_or(Session{.id = std::string(id)});
}

std::vector<Session> Store::sessions(std::int64_t after, std::int64_t limit) {
  return next_records<Session>(set(), after, limit);
}

std::string Store::state_of(const Session& session) {
  return set().text_at(place_of<Session>(session.key));
}

bool Store::is_named(const std::string& session_id) {
  return !list({.source_session_id = session_id, .limit = 1}).keys.empty() ||
         !list_events({.session_id = session_id, .limit = 1}).keys.empty();
}

std::optional<Caller> Store::owner_of(const std::string& session_id) {
  if (const Session stored = session(session_id); stored.revision > 0) {
    const auto first = journal_of({SubjectKind::session, stored.key}, 1);
    return caller_named(*this, first.empty() ? "" : first.front().caller);
  }
  std::map<std::int64_t, Caller> by_sequence;
  for (HandoffFilter next{.source_session_id = session_id, .limit = 1};;) {
    const auto keys = gather(&Store::list, next);
    if (keys.empty()) break;
    const auto entries = journal_of({SubjectKind::handoff, next.after = keys.front()});
    const auto asked = std::ranges::find_if(entries, [&](const JournalEntry& entry) {
      return std::ranges::count(rules::askers_added_by(entry), session_id, &Asker::session_id) > 0;
    });
    if (asked == entries.end()) continue;
    by_sequence.emplace(asked->sequence, caller_named(*this, asked->caller));
    // An old question may have been asked again only lately, but none that follows this one is older.
    if (asked == entries.begin()) break;
  }
  for (const std::int64_t key : gather(&Store::list_events, {.session_id = session_id, .limit = 1})) {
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

std::optional<SubjectKey> Store::find_receipt(std::string_view id) {
  return subject_named(set(), Of::receipt_id, id);
}

Listed Store::list_open_effects(const EffectFilter& filter) {
  return state::list(set(), filter);
}

OpenEffect Store::open_effect(std::int64_t number) {
  OpenEffect effect = state::open_effect(set(), number);
  const auto source = find_receipt(effect.receipt.id);
  const auto entries =
      source ? entries_about(*this, *source, effect.receipt.id) : std::vector<JournalEntry>();
  effect.call = latest_call(entries);
  effect.changed_at = entries.empty() ? effect.receipt.recorded_at : entries.back().at;
  return effect;
}

std::vector<Delivery> Store::deliveries(std::string_view consumer, std::int64_t after, std::int64_t limit) {
  return state::deliveries(set(), consumer, after, limit);
}

std::vector<std::string> Store::owed_consumers() {
  std::vector<std::string> names;
  for (const auto& [name, count] : set().totals().counts.deliveries_by_consumer) names.push_back(name);
  return names;
}

std::optional<Token> Store::token_named(std::string_view name) {
  return named<Token>(set(), Of::token_name, name);
}

std::optional<Token> Store::token_hashed(const Hash& secret_hash) {
  return named<Token>(set(), Of::token_secret, secret_hash);
}

std::vector<Token> Store::tokens(std::int64_t after, std::int64_t limit) {
  return next_records<Token>(set(), after, limit);
}

std::vector<Batch> Store::batches(std::int64_t after, std::int64_t limit) {
  return next_records<Batch>(set(), after, limit);
}

std::vector<Batch> Store::open_batches() {
  const state::Probe probe{state::term_for(Of::open_batches), {.limit = INT32_MAX}};
  const auto keys = set().keys({&probe, 1});
  std::vector<Batch> open;
  for (const std::int64_t key : keys.front()) open.push_back(*set().get<Batch>(key));
  return open;
}

// Its seats and its later judges are at gates of their own, and are found only among the latest of all.
std::shared_ptr<const std::vector<Handoff>> Store::latest_answers(const std::string& gate,
                                                                  const Limits& limits) {
  const std::string about =
      json::write(json::Array{gate, set().totals().head.chain_hash, limits.resource_prefix,
                              limits.session_prefix, json::array_of(limits.worker_classes)});
  if (answers_read_.about == about) return answers_read_.handoffs;
  std::set<HandoffKey> keys;
  for (const State state : {State::validated, State::consumed}) {
    for (const auto& name : {std::optional(gate), std::optional<std::string>()}) {
      const Listed listed = list({.state = state, .gate = name, .limits = limits, .newest_first = true});
      keys.insert(listed.keys.begin(), listed.keys.end());
    }
  }
  std::vector<Handoff> found;
  for (const HandoffKey key : keys) {
    damage_in([&] {
      if (const auto one = set().get<Handoff>(key); one->base_gate() == gate) found.push_back(*one);
    });
  }
  answers_read_ = {about, std::make_shared<const std::vector<Handoff>>(std::move(found))};
  return answers_read_.handoffs;
}

Account Store::account(const std::string& session_id) {
  return set().account(session_id);
}

std::vector<Account> Store::accounts(std::int64_t after, std::int64_t limit) {
  std::vector<Account> found;
  for (const Budget& budget : next_records<Budget>(set(), after, limit)) found.push_back(account(budget.id));
  return found;
}

std::vector<Account> Store::largest_accounts(std::int64_t limit) {
  std::map<std::string, Account> by_id;
  for (const Budget& budget : next_records<Budget>(set(), 0, INT64_MAX)) by_id[budget.id].budget = budget;
  for (const state::Spend& spend : next_records<state::Spend>(set(), 0, INT64_MAX)) {
    if (spend.charged == Amount() && !by_id.contains(spend.id)) continue;
    Account& own = by_id.try_emplace(spend.id, Budget{.id = spend.id}).first->second;
    own = {own.budget, spend.charged, spend.held, spend.unpriced_calls};
  }
  std::vector<Account> all;
  all.reserve(by_id.size());
  for (auto& [id, one] : by_id) all.push_back(std::move(one));
  std::ranges::stable_sort(all, std::greater(), [](const Account& one) {
    return std::pair(one.charged.micros, one.charged.tokens);
  });
  all.resize(std::min(std::ssize(all), limit));
  return all;
}

std::vector<Observation> Store::observations() {
  return set().totals().observations;
}

std::int64_t Store::count(State state) {
  return set().totals().counts.in(state);
}

Backlog Store::backlog() {
  const state::Counts& counts = set().totals().counts;
  Backlog counted{.in_doubt = counts.in_doubt};
  for (const auto& [consumer, due] : counts.deliveries_by_consumer) counted.undelivered += due;
  for (const State state : {State::queued, State::leased, State::validated, State::failed})
    counted.handoffs_by_state[std::string(name_of(state))] = count(state);
  for (const HandoffKey key : list({.state = State::queued, .limit = 1}).keys)
    damage_in([&] { counted.oldest_queued = handoff(key).created_at; });
  return counted;
}

std::vector<JournalEntry> Store::journal_of(SubjectKey subject, std::int64_t limit) {
  std::vector<JournalEntry> entries;
  for (state::EntryRow& row : tables_->journal(subject, 0, limit))
    entries.push_back(state::entry_in(std::move(row)));
  return entries;
}

std::vector<JournalRow> Store::journal(std::int64_t after, std::int64_t limit) {
  std::vector<JournalRow> rows;
  for (state::EntryRow& row : tables_->journal({}, after, limit)) {
    const SubjectKey about = row.about;
    rows.push_back({state::entry_in(std::move(row)), about});
  }
  return rows;
}

Found Store::look_up(const Lookup& lookup) {
  Found found;
  if (lookup.answers_at) found.answered = latest_answers(*lookup.answers_at, lookup.limits);
  std::optional<SubjectKey> source = lookup.receipt_id ? find_receipt(*lookup.receipt_id) : lookup.source;
  if (source && lookup.receipt_id && lookup.with_call)
    found.call = latest_call(entries_about(*this, *source, *lookup.receipt_id));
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
        lookup.submitted_checkpoint &&
        memo(state::submitted_checkpoint_key(source->key, *lookup.submitted_checkpoint));
  }
  if (found.dossier) {
    const Handoff& own = found.dossier->handoff;
    if (const auto key =
            lookup.with_origin && own.is_following() ? find(own.ties->follows.value()) : std::nullopt)
      found.origin = dossier(*key, lookup.parts);
    if (lookup.with_docket)
      found.docket = docket(own, caller_named(*this, own.askers.at(0).caller).limits, true);
  }
  if (lookup.submission) look_up_question(lookup, found);
  if (lookup.item_name) found.namesakes = namesakes(*lookup.item_name, {}, lookup.limits);
  if (lookup.session_id) found.session = session(*lookup.session_id);
  if (lookup.with_state) found.state = state_of(found.session);
  if (lookup.owner_of) found.owner = owner_of(*lookup.owner_of);
  if (lookup.token_name) found.token = token_named(*lookup.token_name);
  if (lookup.account_of) found.account = account(*lookup.account_of);
  if (lookup.with_caps_set) found.caps_set = caps_set(*this, found.account.budget);
  return found;
}

}  // namespace bailiff
