#include "persistence/postgres_writes.hpp"

#include <fmt/core.h>

#include "json/write.hpp"
#include "persistence/postgres_standing.hpp"

namespace bailiff::postgres {

std::size_t NewRows::size_of(const Statement& part) {
  std::size_t size = 0;
  for (const Parameter& column : part.parameters) size += column.size();
  return size;
}

std::size_t NewRows::bytes() const {
  std::size_t size = 0;
  for (const Statement& part : parts_) size += size_of(part);
  return size;
}

// In the list of a SELECT, arrays are walked in step. In its FROM, each would first be copied.
void NewRows::begin_part(std::initializer_list<Type> columns) {
  Statement& part = parts_.emplace_back(fmt::format("{} SELECT ", opening_));
  part.parameters.reserve(columns.size());
  for (const Type type : columns) {
    part.parameters.emplace_back(type, true);
    part.sql.append("unnest($").append(std::to_string(part.parameters.size())).append("),");
  }
  part.sql.back() = ' ';
  part.sql += closing_;
}

void NewRows::move_to(std::vector<Statement>& statements) {
  std::ranges::move(parts_, std::back_inserter(statements));
  parts_.clear();
}

void Writes::add_handoff(const Handoff& handoff, const std::optional<std::string>& question_id) {
  handoffs_.add(handoff.key, handoff.id, handoff.job_id, handoff.resource_id, handoff.gate,
                handoff.fingerprint, std::int64_t{handoff.semantic}, std::int64_t{handoff.independent},
                json::write(handoff.trace), handoff.created_at, handoff.question_bytes,
                std::int64_t{handoff.is_seat()});
  names_.add(handoff.id, handoff.key);
  if (question_id && question_id != handoff.id) names_.add(*question_id, handoff.key);
}

void Writes::add_state(const Handoff& handoff, std::optional<std::int64_t> event) {
  states_.add(handoff.key, handoff.revision, event, handoff.state, active_transport(handoff),
              standing_of(handoff));
}

void Writes::update_state(const Handoff& handoff, std::optional<std::int64_t> event) {
  later_states_.add(handoff.key, handoff.revision, event, handoff.state, active_transport(handoff),
                    standing_of(handoff));
}

void Writes::add_asker(HandoffKey key, std::int64_t number, const Asker& asker) {
  askers_.add(key, number, asker.session_id, asker.caller);
}

void Writes::add_text(HandoffKey key, std::string_view part, std::string_view body) {
  texts_.add(key, part, body);
}

void Writes::replace_text(HandoffKey key, std::string_view part, std::string_view body) {
  amendments_.push_back(statement(
      "INSERT INTO texts VALUES ($1, $2, $3) ON CONFLICT (handoff, part) DO UPDATE SET body = excluded.body",
      key, part, body));
}

void Writes::remove_texts(HandoffKey key) {
  amendments_.push_back(statement("DELETE FROM texts WHERE handoff = $1", key));
  amendments_.push_back(statement("DELETE FROM memos WHERE handoff = $1", key));
  removes_memos_ = true;
}

void Writes::add_submitted_checkpoint(HandoffKey key, const Hash& checkpoint) {
  submitted_checkpoints_.add(key, checkpoint);
}

void Writes::add_memo(const RequestKey& key, HandoffKey handoff, std::int64_t status,
                      std::string_view reply) {
  if (!removes_memos_) return memos_.add(key.key, key.request, handoff, status, reply);
  // It must not be removed with those before it.
  amendments_.push_back(statement("INSERT INTO memos VALUES ($1, $2, $3, $4, $5)", key.key, key.request,
                                  handoff, status, reply));
}

void Writes::add_receipt(std::int64_t number, SubjectKey source, const Receipt& receipt) {
  receipts_.add(number, source.key, source.kind, receipt.id, receipt.consumer, receipt.result_hash,
                receipt.effect, receipt.recorded_at, receipt.detail);
}

void Writes::update_receipt(SubjectKey source, const Receipt& receipt) {
  amendments_.push_back(statement(
      "UPDATE receipts SET effect = $1, detail = $2 WHERE source = $3 AND kind = $4 AND consumer = $5",
      receipt.effect, receipt.detail, source.key, source.kind, receipt.consumer));
}

void Writes::add_delivery(std::int64_t number, SubjectKey source, std::string_view consumer) {
  if (amendments_.empty()) return deliveries_.add(number, source.key, source.kind, consumer);
  // It must not overtake its own removal.
  amendments_.push_back(statement("INSERT INTO deliveries VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING",
                                  number, source.key, source.kind, consumer));
}

void Writes::remove_delivery(SubjectKey source, std::string_view consumer) {
  amendments_.push_back(statement("DELETE FROM deliveries WHERE source = $1 AND kind = $2 AND consumer = $3",
                                  source.key, source.kind, consumer));
}

void Writes::add(const Event& event) {
  events_.add(event.key, event.revision, event.id, event.type, event.session_id, event.resource_id,
              event.caller, event.payload_hash, event.created_at, event.handoff, event.journal_head,
              list_text(event.owed), event.pruned_at);
}

void Writes::add_payload(std::int64_t event, std::string_view body) {
  payloads_.add(event, body);
}

void Writes::add(const Session& session) {
  sessions_.add(session.key, session.revision, session.id, session.state_hash, session.journal_head);
}

void Writes::add_checkpoint(std::int64_t session, std::string_view state) {
  checkpoints_.add(session, state);
}

void Writes::add(const Token& token) {
  tokens_.add(token.key, token.revision, token.id, token.secret_hash, list_text(token.scopes),
              json::write(to_json(token.limits)), token.created_at, token.revoked_at, token.journal_head);
}

void Writes::add(const Budget& budget) {
  budgets_.add(budget.key, budget.revision, budget.id, budget.cap.micros, budget.cap.tokens,
               budget.journal_head);
}

void Writes::update(const Event& event) {
  amendments_.push_back(
      statement("UPDATE events SET revision = $1, journal_head = $2, pruned_at = $3 WHERE key = $4",
                event.revision, event.journal_head, event.pruned_at, event.key));
  if (event.pruned_at) amendments_.push_back(statement("DELETE FROM payloads WHERE event = $1", event.key));
}

void Writes::update(const Session& session, std::string_view state) {
  amendments_.push_back(
      statement("UPDATE sessions SET revision = $1, state_hash = $2, journal_head = $3 WHERE key = $4",
                session.revision, session.state_hash, session.journal_head, session.key));
  amendments_.push_back(statement(
      "INSERT INTO checkpoints VALUES ($1, $2) ON CONFLICT (session) DO UPDATE SET body = excluded.body",
      session.key, state));
}

void Writes::update(const Token& token) {
  amendments_.push_back(
      statement("UPDATE tokens SET revision = $1, revoked_at = $2, journal_head = $3 WHERE key = $4",
                token.revision, token.revoked_at, token.journal_head, token.key));
}

void Writes::update(const Budget& budget) {
  amendments_.push_back(statement(
      "UPDATE budgets SET revision = $1, micros = $2, tokens = $3, journal_head = $4 WHERE key = $5",
      budget.revision, budget.cap.micros, budget.cap.tokens, budget.journal_head, budget.key));
}

void Writes::put_spend(const Account& account) {
  spend_.add(account.budget.id, account.charged.micros, account.charged.tokens, account.held.micros,
             account.held.tokens, account.unpriced_calls);
}

void Writes::put(const Observation& observation) {
  observations_.add(observation.route, observation.at, observation.status, observation.code,
                    observation.model);
}

void Writes::add_entry(SubjectKey subject, const JournalEntry& entry, const Hash& chain_hash) {
  journal_.add(entry.sequence, subject.key, entry.at, subject.kind, entry.caller, entry.action, entry.subject,
               json::write(entry.facts), json::write(entry.trace), entry.hash, chain_hash);
}

std::array<NewRows*, 19> Writes::tables() {
  return {&handoffs_,    &names_,    &states_,      &askers_, &texts_,    &submitted_checkpoints_,
          &memos_,       &receipts_, &deliveries_,  &events_, &payloads_, &sessions_,
          &tokens_,      &budgets_,  &checkpoints_, &spend_,  &journal_,  &observations_,
          &later_states_};
}

std::size_t Writes::bytes() {
  std::size_t size = 0;
  for (const NewRows* table : tables()) size += table->bytes();
  return size;
}

void Writes::move_to(std::vector<Statement>& statements) {
  for (NewRows* table : tables()) table->move_to(statements);
  std::ranges::move(amendments_, std::back_inserter(statements));
  amendments_.clear();
  removes_memos_ = false;
}

}  // namespace bailiff::postgres
