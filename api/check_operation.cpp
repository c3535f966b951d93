#include <fmt/core.h>

#include "api/handlers.hpp"
#include "persistence/store.hpp"
#include "platform/text.hpp"
#include "rules/audit.hpp"
#include "rules/intake.hpp"

namespace bailiff::api {
namespace {

constexpr std::int64_t subjects_per_step = 16;
constexpr std::int64_t entries_per_step = 500;
constexpr std::size_t max_listed_faults = 1000;

/// An audit in short steps, between which commits go on. Each step sees a consistent store.
class Audit {
 public:
  void step(Store& store) {
    const Stage stage = stage_;
    try {
      if (stage == Stage::structure) check_structure(store);
      if (stage == Stage::handoffs) check_handoffs(store);
      if (stage == Stage::events) check_events(store);
      if (stage == Stage::sessions) check_sessions(store);
      if (stage == Stage::tokens) check_tokens(store);
      if (stage == Stage::budgets) check_budgets(store);
      if (stage == Stage::journal) check_journal(store);
    } catch (const StoreError& error) {
      note_damage(error, nullptr);
      next_stage();
    }
  }

  [[nodiscard]] bool is_over() const { return stage_ == Stage::over; }

  [[nodiscard]] json::Object report() const {
    return {{"ok", fault_count_ == 0}, {"handoffs", handoffs_},       {"results", results_},
            {"receipts", receipts_},   {"journal_entries", entries_}, {"fault_count", fault_count_},
            {"faults", faults_}};
  }

 private:
  enum class Stage { structure, handoffs, events, sessions, tokens, budgets, journal, over };

  void next_stage() {
    stage_ = static_cast<Stage>(static_cast<int>(stage_) + 1);
    last_key_ = 0;
  }

  void check_structure(Store& store) {
    for (const auto& fault : store.structural_faults()) note(fault, nullptr);
    next_stage();
  }

  void check_handoffs(Store& store) {
    const auto keys = store.gather(&Store::list, {.after = last_key_, .limit = subjects_per_step});
    if (keys.empty()) next_stage();
    for (const HandoffKey key : keys) {
      last_key_ = key;
      ++handoffs_;
      const auto entries = store.journal_of({SubjectKind::handoff, key});
      try {
        check_handoff(store, store.dossier(key, Parts::all), entries);
      } catch (const StoreError& error) {
        note_damage(error, entries.empty() ? nullptr : &entries.front().subject);
      }
    }
  }

  void check_handoff(Store& store, const Dossier& dossier, const std::vector<JournalEntry>& entries) {
    const Handoff& handoff = dossier.handoff;
    results_ += handoff.result ? 1 : 0;
    receipts_ += std::ssize(handoff.receipts);
    for (const auto& fault : rules::audit_handoff(dossier, entries, store.identity()))
      note(fault, &handoff.id);
    if (handoff.semantic && handoff.result && !store.find_event(rules::announce(handoff, {}).id))
      note("the event that announced its result is gone", &handoff.id);
    if (store.find(handoff.id) != handoff.key ||
        (handoff.semantic && store.find(rules::derived_id(handoff)) != handoff.key)) {
      note("it cannot be found by its id or its question, so it could be asked again", &handoff.id);
    }
  }

  void check_events(Store& store) {
    const auto keys = store.gather(&Store::list_events, {.after = last_key_, .limit = subjects_per_step});
    if (keys.empty()) next_stage();
    for (const std::int64_t key : keys) {
      last_key_ = key;
      const Event event = store.event(key);
      receipts_ += std::ssize(event.receipts);
      if (!event.handoff)
        note_all(SubjectKind::event, event.id,
                 rules::audit_event(event, store.payload(key), store.journal_of({SubjectKind::event, key})));
    }
  }

  void check_sessions(Store& store) {
    const auto sessions = store.sessions(last_key_, subjects_per_step);
    if (sessions.empty()) next_stage();
    for (const Session& session : sessions) {
      last_key_ = session.key;
      note_all(SubjectKind::session, session.id,
               rules::audit_session(session, store.state_of(session),
                                    store.journal_of({SubjectKind::session, session.key})));
    }
  }

  void check_tokens(Store& store) {
    const auto tokens = store.tokens(last_key_, subjects_per_step);
    if (tokens.empty()) next_stage();
    for (const Token& token : tokens) {
      last_key_ = token.key;
      note_all(SubjectKind::token, token.id,
               rules::audit_token(token, store.journal_of({SubjectKind::token, token.key})));
    }
  }

  void check_budgets(Store& store) {
    const auto accounts = store.accounts(last_key_, subjects_per_step);
    if (accounts.empty()) next_stage();
    for (const Account& account : accounts) {
      last_key_ = account.budget.key;
      note_all(SubjectKind::budget, account.budget.id,
               rules::audit_budget(account.budget, store.journal_of({SubjectKind::budget, last_key_})));
    }
  }

  void note_all(SubjectKind kind, const std::string& id, const std::vector<std::string>& faults) {
    for (const auto& fault : faults) {
      kind == SubjectKind::handoff
          ? note(fault, &id)
          : note(fmt::format("{} {}: {}", name_of(kind), text::repaired(id), fault), nullptr);
    }
  }

  void check_journal(Store& store) {
    std::vector<JournalEntry> entries;
    for (JournalRow& row : store.journal(head_.sequence, entries_per_step)) {
      if (!row.subject_exists)
        note_all(row.kind, row.entry.subject,
                 {fmt::format("it is gone, though journal entry {} is about it", row.entry.sequence)});
      entries.push_back(std::move(row.entry));
    }
    entries_ += std::ssize(entries);
    for (const auto& fault : rules::audit_chain(head_, entries)) note(fault, nullptr);
    if (std::ssize(entries) == entries_per_step) return;
    if (head_ != store.journal_head())
      note("the journal does not end with the entry that was last committed", nullptr);
    next_stage();
  }

  void note_damage(const StoreError& error, const std::string* handoff_id) {
    if (error.fault() != StoreFault::damaged) throw StoreError(error);
    note(error.what(), handoff_id);
  }

  void note(std::string_view fault, const std::string* handoff_id) {
    if (++fault_count_ > max_listed_faults) return;
    const json::Value id = handoff_id != nullptr ? json::Value(text::repaired(*handoff_id)) : json::Value();
    faults_.emplace_back(json::Object{{"handoff_id", id}, {"detail", fault}});
  }

  Stage stage_ = Stage::structure;
  HandoffKey last_key_ = 0;
  JournalHead head_;
  std::int64_t handoffs_ = 0;
  std::int64_t results_ = 0;
  std::int64_t receipts_ = 0;
  std::int64_t entries_ = 0;
  std::size_t fault_count_ = 0;
  json::Array faults_;
};

void carry_on(const Exchange& exchange, const std::shared_ptr<Audit>& audit) {
  if (audit->is_over()) return exchange.respond({200, audit->report()});
  auto then =
      exchange.continuing<std::monostate>([exchange, audit](std::monostate) { carry_on(exchange, audit); });
  if (then.is_abandoned()) return;
  exchange.send(Inspect{[audit](Store& store) { audit->step(store); }, std::move(then)});
}

}  // namespace

void check(Exchange& exchange) {
  if (exchange.refuses(exchange.check_whole_view())) return;
  carry_on(exchange, std::make_shared<Audit>());
}

}  // namespace bailiff::api
