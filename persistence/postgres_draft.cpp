#include "persistence/postgres_draft.hpp"

#include "json/write.hpp"
#include "platform/ensure.hpp"

namespace bailiff::postgres {
namespace {

/// In the order of `Draft::Unique`. Each gives those of $1 that are taken.
constexpr std::array<std::string_view, 7> select_taken{
    "SELECT name FROM names WHERE name = ANY($1)",
    "SELECT id FROM events WHERE id = ANY($1)",
    "SELECT id FROM sessions WHERE id = ANY($1)",
    "SELECT id FROM tokens WHERE id = ANY($1)",
    "SELECT id FROM budgets WHERE id = ANY($1)",
    "SELECT request_key FROM memos WHERE request_key = ANY($1)",
    "SELECT f FROM unnest($1) f WHERE (SELECT true FROM handoffs WHERE fingerprint = f LIMIT 1)"};

/// In the order of `SubjectKind`.
constexpr std::array<std::string_view, 5> select_revisions{
    "SELECT key, revision FROM states WHERE key = ANY($1)",
    "SELECT key, revision FROM events WHERE key = ANY($1)",
    "SELECT key, revision FROM sessions WHERE key = ANY($1)",
    "SELECT key, revision FROM tokens WHERE key = ANY($1)",
    "SELECT key, revision FROM budgets WHERE key = ANY($1)"};

}  // namespace

const std::string_view select_accounts = R"sql(
  SELECT key, revision, session, b.micros, b.tokens, journal_head,
         s.micros, s.tokens, held_micros, held_tokens, unpriced_calls
  FROM unnest($1) WITH ORDINALITY AS wanted (session, place)
    LEFT JOIN LATERAL (SELECT * FROM budgets WHERE id = session OFFSET 0) b ON true
    LEFT JOIN LATERAL (SELECT * FROM spend WHERE session_id = session OFFSET 0) s ON true
  ORDER BY place)sql";

Account read_account(Rows& row) {
  return {read_budget(row), {row.integer(), row.integer()}, {row.integer(), row.integer()}, row.integer()};
}

/// What a batch needs to have read.
struct Draft::Wanted {
  template <class Subject>
  void add(SubjectKind kind, Unique id, const Subject& after) {
    after.revision == 1 ? texts[id].push_back(after.id) : keys[kind].push_back(after.key);
  }

  std::map<Unique, std::vector<std::string_view>> texts;
  std::map<SubjectKind, std::vector<std::int64_t>> keys;
  std::vector<std::string_view> accounts;
};

Draft::Draft(Connection& connection, const Cache& cache, Position position, std::span<Transaction> batch)
    : batch_(batch), position_(std::move(position)) {
  const HandoffKey last_stored = position_.last.handoff;
  read_ahead(connection, cache);
  for (Transaction& transaction : batch) {
    const bool is_admitted = admits(transaction);
    if (is_admitted) put(transaction);
    statuses_.push_back(is_admitted ? CommitStatus::committed : CommitStatus::refused);
  }
  for (const auto& [key, latest] : states_) {
    key > last_stored ? writes_.add_state(*latest.handoff, latest.event)
                      : writes_.update_state(*latest.handoff, latest.event);
  }
  for (const auto& [route, observation] : observations_) writes_.put(observation);
  for (const std::string& session_id : debited_) writes_.put_spend(accounts_.at(session_id));
}

void Draft::read_ahead(Connection& connection, const Cache& cache) {
  Wanted wanted;
  const auto want_revision = [&](HandoffKey key) {
    if (const Handoff* known = cache.handoff(key)) {
      revisions_[{SubjectKind::handoff, key}] = known->revision;
    } else {
      wanted.keys[SubjectKind::handoff].push_back(key);
    }
  };
  for (Transaction& one : batch_) {
    for (const Premise& premise : one.premises) want_revision(premise.key);
    for (const Change* change : one.changes()) {
      const Handoff& after = change->after;
      if (after.revision == 1) {
        wanted.texts[Unique::name].push_back(after.id);
        wanted.texts[Unique::fingerprint].push_back(after.fingerprint);
      } else {
        want_revision(after.key);
      }
      if (change->question_id) wanted.texts[Unique::name].push_back(*change->question_id);
      if (change->debit) std::ranges::copy(change->debit->accounts, std::back_inserter(wanted.accounts));
    }
    if (one.event) wanted.add(SubjectKind::event, Unique::event_id, one.event->after);
    if (one.session) wanted.add(SubjectKind::session, Unique::session_id, one.session->after);
    if (one.token) wanted.add(SubjectKind::token, Unique::token_name, one.token->after);
    if (one.budget) wanted.add(SubjectKind::budget, Unique::budget_id, one.budget->after);
    if (one.budget) wanted.accounts.push_back(one.budget->after.id);
    if (one.memo) wanted.texts[Unique::request_key].push_back(one.memo->key.key);
  }

  std::vector<Statement> reads;
  reads.reserve(wanted.texts.size() + wanted.keys.size() + 1);
  for (const auto& [what, texts] : wanted.texts)
    reads.push_back(statement(select_taken.at(static_cast<std::size_t>(what)), texts));
  for (const auto& [kind, keys] : wanted.keys)
    reads.push_back(statement(select_revisions.at(static_cast<std::size_t>(kind)), keys));
  if (!wanted.accounts.empty()) reads.push_back(statement(select_accounts, wanted.accounts));

  std::vector<Rows> results = connection.run(reads);
  auto result = results.begin();
  for (const auto& [what, texts] : wanted.texts) {
    for (Rows& row = *result++; row.next();) taken_.emplace(what, row.text());
  }
  for (const auto& [kind, keys] : wanted.keys) {
    for (Rows& row = *result++; row.next();) {
      const std::int64_t key = row.integer();
      revisions_[{kind, key}] = row.integer();
    }
  }
  while (result != results.end() && result->next()) {
    const Account account = read_account(*result);
    accounts_[account.budget.id] = account;
  }
}

bool Draft::is_taken(Unique what, const std::string& text) const {
  return taken_.contains({what, text});
}

template <class Subject>
bool Draft::follows(SubjectKind kind, Unique id, const Subject& after) const {
  if (after.revision == 1) return !is_taken(id, after.id);
  const auto stored = revisions_.find({kind, after.key});
  return stored != revisions_.end() && stored->second == after.revision - 1;
}

bool Draft::holds(const Premise& premise) const {
  const auto stored = revisions_.find({SubjectKind::handoff, premise.key});
  return stored != revisions_.end() && stored->second == premise.revision;
}

bool Draft::admits_changes(Transaction& transaction) const {
  const auto changes = transaction.changes();
  for (auto place = changes.begin(); place != changes.end(); ++place) {
    const Change& change = **place;
    const auto leads_to_it = [&](const Change* before) {
      return before->after.id == change.after.id && before->after.revision == change.after.revision - 1;
    };
    if (!follows(SubjectKind::handoff, Unique::name, change.after) &&
        std::none_of(changes.begin(), place, leads_to_it))
      return false;
    if (change.question_id && is_taken(Unique::name, *change.question_id)) return false;
    if (!change.debit) continue;
    for (const std::string& id : change.debit->accounts) {
      Account account = accounts_.at(id);
      if (transaction.budget && transaction.budget->after.id == id)
        account.budget = transaction.budget->after;
      if (!charge(account, *change.debit)) return false;
    }
  }
  return true;
}

bool Draft::admits(Transaction& transaction) const {
  const auto fits = [this](const auto& step, SubjectKind kind, Unique id) {
    return !step || follows(kind, id, step->after);
  };
  return std::ranges::all_of(transaction.premises, [this](const Premise& one) { return holds(one); }) &&
         admits_changes(transaction) && fits(transaction.event, SubjectKind::event, Unique::event_id) &&
         fits(transaction.session, SubjectKind::session, Unique::session_id) &&
         fits(transaction.token, SubjectKind::token, Unique::token_name) &&
         fits(transaction.budget, SubjectKind::budget, Unique::budget_id) &&
         !(transaction.memo && is_taken(Unique::request_key, transaction.memo->key.key));
}

void Draft::put(Transaction& transaction) {
  for (Change* change : transaction.changes()) put(*change);
  if (transaction.event) put(*transaction.event);
  if (transaction.session) put(*transaction.session);
  if (transaction.token) put(*transaction.token);
  if (transaction.budget) put(*transaction.budget);
  put_spend(transaction);
  if (transaction.change) transaction.handoff = transaction.change->after.key;
  if (transaction.submitted_checkpoint)
    writes_.add_submitted_checkpoint(transaction.handoff, *transaction.submitted_checkpoint);
  if (const auto& memo = transaction.memo) {
    taken_.emplace(Unique::request_key, memo->key.key);
    writes_.add_memo(memo->key, transaction.handoff, memo->status, json::write(memo->body));
  }
}

void Draft::put_spend(Transaction& transaction) {
  transaction.accounts.clear();
  for (const Change* change : transaction.changes()) {
    if (!change->debit) continue;
    for (const std::string& id : change->debit->accounts) {
      Account& account = accounts_.at(id);
      ensure(charge(account, *change->debit), "a debit that was admitted fits its cap");
      debited_.insert(id);
      if (account.budget.revision > 0) transaction.accounts.push_back(account);
    }
  }
  if (transaction.budget) transaction.accounts.push_back(accounts_.at(transaction.budget->after.id));
}

void Draft::put(Change& change) {
  Handoff& handoff = change.after;
  if (handoff.revision == 1) {
    handoff.key = ++position_.last.handoff;
    taken_.emplace(Unique::name, handoff.id);
    if (change.question_id) taken_.emplace(Unique::name, *change.question_id);
    if (taken_.emplace(Unique::fingerprint, handoff.fingerprint).second) alone_.insert(handoff.key);
    writes_.add_handoff(handoff, change.question_id);
  }
  const SubjectKey subject{SubjectKind::handoff, handoff.key};
  LatestState& latest = states_[handoff.key];
  latest.handoff = &handoff;
  for (auto place = first_new_asker(change); place < std::ssize(handoff.askers); ++place)
    writes_.add_asker(handoff.key, place + 1, handoff.askers[place]);
  if (change.observes_route) {
    const Attempt& attempt = handoff.attempts.back();
    const std::string& route = attempt.provenance.route.value();
    observations_[route] = {route, change.entry.at, std::string(name_of(attempt.status)), attempt.code,
                            attempt.provenance.model};
  }
  if (change.emits) {
    insert(*change.emits);
    latest.event = change.emits->key;
  }
  if (change.adds_result) {
    for (const auto& consumer : handoff.owed) owe(subject, consumer);
  }
  if (change.receipt)
    put(subject, handoff.receipts.at(change.receipt->index), change.receipt->is_new, handoff.owed);
  put_texts(change);
  append(subject, handoff.revision, change.entry);
}

void Draft::put_texts(const Change& change) {
  const Handoff& handoff = change.after;
  if (change.erases_texts) return writes_.remove_texts(handoff.key);
  if (change.attempt_number != 0) {
    if (const Attempt& attempt = handoff.attempt(change.attempt_number); !attempt.detail.empty())
      writes_.replace_text(handoff.key, words_part(attempt), words_of(attempt));
  }
  if (!change.texts) return;
  for (const auto& [part, member] : text_parts) {
    const std::string& body = (*change.texts).*member;
    if (body.empty()) continue;
    // So the unique key of the output stands in the way of a second result.
    const bool is_new = handoff.revision == 1 || (change.adds_result && member == &Texts::output);
    is_new ? writes_.add_text(handoff.key, part, body) : writes_.replace_text(handoff.key, part, body);
  }
}

void Draft::put(SubjectKey source, const Receipt& receipt, bool is_new,
                const std::vector<std::string>& owed) {
  is_new ? writes_.add_receipt(++position_.last.receipt, source, receipt)
         : writes_.update_receipt(source, receipt);
  if (std::ranges::count(owed, receipt.consumer) == 0) return;
  awaits_delivery(receipt) ? owe(source, receipt.consumer)
                           : writes_.remove_delivery(source, receipt.consumer);
}

void Draft::owe(SubjectKey source, const std::string& consumer) {
  writes_.add_delivery(++position_.last.delivery, source, consumer);
}

void Draft::insert(Event& event) {
  event.key = ++position_.last.event;
  taken_.emplace(Unique::event_id, event.id);
  writes_.add(event);
}

void Draft::put(Step<Event>& step) {
  Event& event = step.after;
  if (event.revision == 1) {
    insert(event);
    writes_.add_payload(event.key, *step.text);
    for (const auto& consumer : event.owed) owe({SubjectKind::event, event.key}, consumer);
  } else {
    writes_.update(event);
  }
  const SubjectKey subject{SubjectKind::event, event.key};
  if (step.receipt) put(subject, event.receipts.at(step.receipt->index), step.receipt->is_new, event.owed);
  append(subject, event.revision, step.entry);
}

void Draft::put(Step<Session>& step) {
  Session& session = step.after;
  if (session.revision == 1) {
    session.key = ++position_.last.session;
    taken_.emplace(Unique::session_id, session.id);
    writes_.add(session);
    writes_.add_checkpoint(session.key, *step.text);
  } else {
    writes_.update(session, *step.text);
  }
  append({SubjectKind::session, session.key}, session.revision, step.entry);
}

void Draft::put(Step<Token>& step) {
  Token& token = step.after;
  if (token.revision == 1) {
    token.key = ++position_.last.token;
    taken_.emplace(Unique::token_name, token.id);
    writes_.add(token);
  } else {
    writes_.update(token);
  }
  append({SubjectKind::token, token.key}, token.revision, step.entry);
}

void Draft::put(Step<Budget>& step) {
  Budget& budget = step.after;
  if (budget.revision == 1) {
    budget.key = ++position_.last.budget;
    taken_.emplace(Unique::budget_id, budget.id);
    writes_.add(budget);
  } else {
    writes_.update(budget);
  }
  accounts_.at(budget.id).budget = budget;
  append({SubjectKind::budget, budget.key}, budget.revision, step.entry);
}

void Draft::append(SubjectKey subject, std::int64_t revision, JournalEntry& entry) {
  revisions_[{subject.kind, subject.key}] = revision;
  position_.head = extended(position_.head, entry.hash);
  entry.sequence = position_.head.sequence;
  writes_.add_entry(subject, entry, position_.head.chain_hash);
}

void Draft::teach(Cache& cache) const {
  for (std::size_t i = 0; i < batch_.size(); ++i) {
    if (statuses_[i] != CommitStatus::committed) continue;
    for (const Change* change : batch_[i].changes())
      cache.note_commit(*change, alone_.contains(change->after.key));
  }
}

}  // namespace bailiff::postgres
