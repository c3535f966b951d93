#include "state/draft.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "json/write.hpp"
#include "state/apply.hpp"
#include "state/packing.hpp"
#include "state/shared_texts.hpp"

namespace bailiff::state {
namespace {

/// The texts that a new subject must be the first to have.
using Names = boost::container::small_vector<std::pair<Of, std::string_view>, 2>;

Names names_of(const Change& change) {
  Names names{{Of::handoff_id, change.after.id}};
  if (change.question_id) names.emplace_back(Of::handoff_id, *change.question_id);
  return names;
}
Names names_of(const Step<Event>& step) {
  return {{Of::event_id, step.after.id}};
}
Names names_of(const Step<Session>& step) {
  return {{Of::session_id, step.after.id}};
}
Names names_of(const Step<Token>& step) {
  return {{Of::token_name, step.after.id}, {Of::token_secret, step.after.secret_hash}};
}
Names names_of(const Step<Budget>& step) {
  return {{Of::budget_id, step.after.id}};
}
/// Its census keeps it from being made twice.
Names names_of(const Step<Item>& /*step*/) {
  return {};
}

Names names_of(const Step<Batch>& /*step*/) {
  return {};
}

Term term_of(const Census& census) {
  return term_for(census.kind == SubjectKind::item ? Of::item_name : Of::fingerprint, census.of);
}

void for_each_step(Transaction& transaction, const auto& visit) {
  for (Change* change : transaction.changes()) visit(*change);
  for (Step<Item>& item : transaction.items) visit(item);
  if (transaction.event) visit(*transaction.event);
  if (transaction.session) visit(*transaction.session);
  if (transaction.token) visit(*transaction.token);
  if (transaction.budget) visit(*transaction.budget);
  for (Step<Batch>& batch : transaction.batches) visit(batch);
}

/// No fault in the rules is to give a second result, or a consumer a second receipt.
template <class Kind>
bool happens_once(const Kind& before, const Kind& after) {
  if constexpr (requires { after.result; }) {
    if (before.result && (!after.result || after.result->seal != before.result->seal)) return false;
  }
  if constexpr (requires { after.receipts; }) {
    if (after.receipts.size() > before.receipts.size())
      return std::ranges::count(after.receipts, after.receipts.back().consumer, &Receipt::consumer) == 1;
  }
  return true;
}

class Drafter {
 public:
  Drafter(WorkingSet& set, Writes& writes) : set_(set), writes_(writes) {}

  /// On a database server, what the batch depends on is then read in two round trips, or fewer.
  void read_ahead(std::span<Transaction> batch) {
    std::vector<Place> places;
    std::vector<Term> terms;
    for (Transaction& one : batch) {
      for (const Premise& premise : one.premises) places.push_back(place_of({premise.kind, premise.key}));
      for (const Census& census : one.censuses) terms.push_back(term_of(census));
      for_each_step(one, [&](const auto& step) {
        if (step.after.revision > 1) return places.push_back(place_of<decltype(step.after)>(step.after.key));
        for (const auto& [of, name] : names_of(step)) terms.push_back(term_for(of, name));
        if constexpr (requires { step.question_id; })
          terms.push_back(term_for(Of::fingerprint, step.after.fingerprint));
      });
      if (one.memo) terms.push_back(term_for(Of::request_key, one.memo->key.key));
    }
    set_.fetch_records(places);
    damage_in([&] { set_.fetch_terms(terms); });
  }

  CommitStatus decide(Transaction& transaction) {
    bool is_admitted = false;
    // Its writer reads again, and meets the damage.
    if (damage_in([&] { is_admitted = admits(transaction); }) || !is_admitted) return CommitStatus::refused;
    std::vector<std::string> accounts;
    if (damage_in([&] { is_admitted = fits_caps(transaction, accounts); })) return CommitStatus::unavailable;
    if (!is_admitted) return CommitStatus::refused;
    put(transaction);
    transaction.accounts.clear();
    for (const std::string& id : accounts) transaction.accounts.push_back(set_.account(id));
    return CommitStatus::committed;
  }

 private:
  bool admits(Transaction& transaction) {
    const auto holds = [this](const Premise& premise) {
      return premise.revision == (premise.kind == SubjectKind::item
                                      ? set_.get<Item>(premise.key)->revision
                                      : set_.get<Handoff>(premise.key)->revision);
    };
    const auto is_complete = [this](const Census& census) {
      return std::ssize(set_.all_keys(term_of(census))) == census.count;
    };
    bool fits = std::ranges::all_of(transaction.premises, holds) &&
                std::ranges::all_of(transaction.censuses, is_complete);
    std::vector<const Handoff*> earlier;
    for_each_step(transaction, [&](const auto& step) {
      using Kind = decltype(step.after);
      const bool is_new = step.after.revision == 1;
      const auto stored =
          WorkingSet::as<Kind>(fits && !is_new ? set_.find(place_of<Kind>(step.after.key)) : nullptr);
      const Kind* before = stored.get();
      if constexpr (std::same_as<Kind, Handoff>) {
        // One handoff may change more than once, even one that is new.
        for (const Handoff* one : earlier) before = one->id == step.after.id ? one : before;
        earlier.push_back(&step.after);
      }
      if (is_new) return (void)(fits = fits && before == nullptr && is_first(step));
      fits = fits && before != nullptr && before->revision == step.after.revision - 1 &&
             happens_once(*before, step.after);
    });
    return fits && !(transaction.memo && is_remembered(transaction.memo->key.key));
  }

  bool is_first(const auto& step) {
    for (const auto& [of, name] : names_of(step)) {
      if (set_.named(of, name)) return false;
    }
    if constexpr (requires { step.question_id; }) return !step.after.semantic || !was_asked_after_all(step);
    return true;
  }

  /// One damaged entry of the index must not buy a question a second judge, so another is asked too. The one
  /// that was lost is made again, for the read that follows a refusal.
  bool was_asked_after_all(const Change& change) {
    constexpr std::size_t most_compared = 16;
    const std::string& name = change.question_id ? *change.question_id : change.after.id;
    for (const SharedRecord& record :
         set_.all_named(Of::fingerprint, change.after.fingerprint, most_compared)) {
      const auto& other = std::get<Handoff>(*record);
      if (other.id != name && other.filing.question_id != name) continue;
      set_.restore({Of::handoff_id, name, other.key});
      return true;
    }
    return false;
  }

  bool is_remembered(const Hash& request_key) {
    return remembered_.contains(request_key) || set_.memo(request_key);
  }

  /// Adds to `capped` the accounts that it changes, if they have a budget.
  bool fits_caps(Transaction& transaction, std::vector<std::string>& capped) {
    if (transaction.budget) capped.push_back(set_.account(transaction.budget->after.id).budget.id);
    for (const Change* change : transaction.changes()) {
      if (change->after.attempts.empty() || !change->after.attempts.back().cost) continue;
      for (const Debit& debit : debits_between(set_.get<Handoff>(change->after.key).get(), change->after)) {
        for (const std::string& id : debit.cost->accounts()) {
          const Account account = set_.account(id);
          const Cap& cap = account.budget.cap;
          if (debit.is_claim &&
              (!cap.allows(account.charged, debit.charged) || (cap.micros && !debit.cost->price)))
            return false;
          if (account.budget.revision > 0) capped.push_back(id);
        }
      }
    }
    return true;
  }

  void put(Transaction& transaction) {
    for_each_step(transaction, [this](auto& step) { put_step(step); });
    if (transaction.change) transaction.handoff = transaction.change->after.key;
    if (const auto& checkpoint = transaction.submitted_checkpoint)
      remember({{submitted_checkpoint_key(transaction.handoff, *checkpoint)}}, 0);
    if (transaction.memo) remember(*transaction.memo, transaction.handoff);
  }

  void remember(const Memo& memo, HandoffKey handoff) {
    remembered_.insert(memo.key.key);
    writes_.memos.push_back({set_.add_memo(memo.key.key), packed(memo.key.key), packed(memo.key.request),
                             handoff, memo.status, packed(json::write(memo.body))});
  }

  void put_step(auto& step) {
    using Kind = decltype(step.after);
    const bool is_new = step.after.revision == 1;
    if (is_new) step.after.key = set_.last_key<Kind>() + 1;
    if (step.after.key == 0)
      step.after.key = subject_at(place_of(*set_.named(Of::handoff_id, step.after.id))).key;
    const Place place = place_of<Kind>(step.after.key);
    const SharedRecord before = is_new ? nullptr : set_.at(place);
    Record base = is_new ? blank_at(place) : *before;
    if constexpr (requires { step.after.filing; }) step.after.filing = std::get<Kind>(base).filing;
    put_texts(place, std::get<Kind>(base), step);

    Record after = std::move(step.after);
    JournalEntry& entry = step.entry;
    writes_.head = extended(writes_.head, entry.hash);
    entry.sequence = writes_.head.sequence;
    entry.chain_hash = writes_.head.chain_hash;
    entry.rest = rest_between(base, entry, after);
    // Assigning to what was nearly the same allocates less than a copy does.
    step.after = std::move(std::get<Kind>(base) = std::get<Kind>(after));
    writes_.entries.push_back(row_of(entry, subject_at(place)));
    set_.advance(before.get(), std::move(after), entry);
  }

  void put_texts(Place place, const Handoff& before, Change& change) {
    Handoff& after = change.after;
    if (after.revision == 1) {
      after.filing.question_id = change.question_id;
      after.filing.is_copy = change.is_copy;
    }
    // It has ceased to follow, and is asked after all.
    if (before.is_following() && !after.is_following() && !after.result && change.entry.action == "reopened")
      after.filing.is_copy = false;
    if (change.observes_route) ++after.filing.observations;
    if (after.pruned && !before.pruned) {
      erase(place);
      for (const Hash& hash : std::exchange(after.filing.shared, {})) {
        if (!is_shared_beyond(hash, after.key)) erase(place_of_shared(hash));
      }
      return set_.note_texts(place, nullptr, false);
    }
    for (std::size_t i = 0; i < after.attempts.size(); ++i) {
      static const Attempt none;
      const Attempt& was = i < before.attempts.size() ? before.attempts[i] : none;
      const Attempt& now = after.attempts[i];
      if (now.detail == was.detail && now.reasons == was.reasons) continue;
      after.filing.has_words = true;
      writes_.texts[{place, words_part(now)}] = std::make_shared<const std::string>(
          json::write(json::Object{{"detail", now.detail}, {"reasons", json::array_of(now.reasons)}}));
    }
    if (!change.texts) return;
    for (const auto& [part, member] : text_parts) {
      const std::string& body = (*change.texts).*member;
      if (!body.empty()) writes_.texts[{place, std::string(part)}] = {change.texts, &body};
    }
    if (Cut cut = without_long_strings(change.texts->question); !cut.strings.empty()) {
      writes_.texts[{place, "question"}] = std::make_shared<const std::string>(std::move(cut.question));
      for (const auto& [hash, string] : cut.strings) {
        if (!is_stored(hash))
          writes_.texts[{place_of_shared(hash), hash}] = std::make_shared<const std::string>(string);
        after.filing.shared.push_back(hash);
      }
    }
    set_.note_texts(place, change.texts, after.revision == 1);
  }

  bool is_stored(const Hash& hash) {
    bool is_there = false;
    const auto keys = set_.keys(std::array{Probe{term_for(Of::sharers, hash), {.limit = 1}}}).front();
    for (const HandoffKey key : keys)
      damage_in([&] { is_there = std::ranges::count(set_.get<Handoff>(key)->filing.shared, hash) > 0; });
    return is_there;
  }

  /// Whether another handoff's question may have that string, or one that is stored in the same place.
  bool is_shared_beyond(const Hash& hash, HandoffKey own) {
    const auto keys = set_.keys(std::array{Probe{term_for(Of::sharers, hash), {.limit = 2}}}).front();
    return std::ranges::any_of(keys, [&](HandoffKey key) { return key != own; });
  }

  template <class Kind>
  void put_texts(Place place, const Kind& before, const Step<Kind>& step) {
    if (step.text) writes_.texts[{place, std::string(only_part)}] = step.text;
    if constexpr (requires { before.pruned_at; }) {
      if (step.after.pruned_at && !before.pruned_at) erase(place);
    }
  }

  void erase(Place place) {
    writes_.erased.push_back(place);
    writes_.texts.erase(writes_.texts.lower_bound({place, ""}), writes_.texts.lower_bound({place + 1, ""}));
    std::erase_if(writes_.memos, [&](const MemoRow& memo) { return memo.handoff == place; });
  }

  WorkingSet& set_;
  Writes& writes_;
  std::set<Hash> remembered_;
};

}  // namespace

Draft draft(WorkingSet& set, std::span<Transaction> batch) {
  Draft made{.writes = {set.totals().head}};
  Drafter drafter(set, made.writes);
  drafter.read_ahead(batch);
  for (Transaction& transaction : batch) made.statuses.push_back(drafter.decide(transaction));
  return made;
}

Hash submitted_checkpoint_key(HandoffKey handoff, const Hash& checkpoint) {
  return hash_of(fmt::format("checkpoint {} {}", handoff, checkpoint));
}

}  // namespace bailiff::state
