#pragma once

#include "persistence/postgres.hpp"

namespace bailiff::postgres {

/// Rows for one table, gathered by column, so that one statement writes them all.
class NewRows {
 public:
  /// The statement is a query for the rows, between these two.
  explicit NewRows(std::string_view opening, std::string_view closing = {})
      : opening_(opening), closing_(closing) {}

  /// A value for each column, in the table's order.
  template <class... Values>
  void add(const Values&... values) {
    if (parts_.empty() || size_of(parts_.back()) > most_bytes_in_a_statement)
      begin_part({type_of<Values>...});
    auto column = parts_.back().parameters.begin();
    ((column++)->add(values), ...);
  }

  [[nodiscard]] std::size_t bytes() const;
  void move_to(std::vector<Statement>& statements);

 private:
  /// Far below PostgreSQL's limit for a message, whatever the next row holds.
  static constexpr std::size_t most_bytes_in_a_statement = std::size_t{8} << 20;

  static std::size_t size_of(const Statement& part);
  void begin_part(std::initializer_list<Type> columns);

  std::string_view opening_;
  std::string_view closing_;
  std::vector<Statement> parts_;
};

/// What is to be written, in the shape of the tables. It decides nothing.
class Writes {
 public:
  /// All but its state, its askers and its receipts.
  void add_handoff(const Handoff& handoff, const std::optional<std::string>& question_id);
  /// At most one of these two for each handoff. Without an `event`, the row keeps the one that it has.
  void add_state(const Handoff& handoff, std::optional<std::int64_t> event);
  void update_state(const Handoff& handoff, std::optional<std::int64_t> event);
  void add_asker(HandoffKey key, std::int64_t number, const Asker& asker);
  void add_text(HandoffKey key, std::string_view part, std::string_view body);
  void replace_text(HandoffKey key, std::string_view part, std::string_view body);
  /// And the memos that may quote them.
  void remove_texts(HandoffKey key);
  void add_submitted_checkpoint(HandoffKey key, const Hash& checkpoint);
  void add_memo(const RequestKey& key, HandoffKey handoff, std::int64_t status, std::string_view reply);

  void add_receipt(std::int64_t number, SubjectKey source, const Receipt& receipt);
  void update_receipt(SubjectKey source, const Receipt& receipt);
  /// One that is there keeps its number.
  void add_delivery(std::int64_t number, SubjectKey source, std::string_view consumer);
  void remove_delivery(SubjectKey source, std::string_view consumer);

  void add(const Event& event);
  void add_payload(std::int64_t event, std::string_view body);
  void add(const Session& session);
  void add_checkpoint(std::int64_t session, std::string_view state);
  void add(const Token& token);
  void add(const Budget& budget);
  void update(const Event& event);
  void update(const Session& session, std::string_view state);
  void update(const Token& token);
  void update(const Budget& budget);

  /// These two at most once for each session or route.
  void put_spend(const Account& account);
  void put(const Observation& observation);

  void add_entry(SubjectKey subject, const JournalEntry& entry, const Hash& chain_hash);

  /// Of the new rows.
  [[nodiscard]] std::size_t bytes();
  /// Appends the statements that write it all, and is then empty.
  void move_to(std::vector<Statement>& statements);

 private:
  std::array<NewRows*, 19> tables();

  NewRows handoffs_{"INSERT INTO handoffs"};
  NewRows names_{"INSERT INTO names"};
  NewRows states_{"INSERT INTO states"};
  /// An upsert would lock and log each row before it changed it.
  NewRows later_states_{
      "UPDATE states SET revision = n.revision, event = coalesce(n.event, states.event), state = n.state, "
      "transport = n.transport, standing = n.standing FROM (",
      ") n (key, revision, event, state, transport, standing) WHERE states.key = n.key"};
  NewRows askers_{"INSERT INTO askers"};
  NewRows texts_{"INSERT INTO texts"};
  NewRows submitted_checkpoints_{"INSERT INTO submitted_checkpoints"};
  NewRows memos_{"INSERT INTO memos"};
  NewRows receipts_{"INSERT INTO receipts"};
  NewRows deliveries_{"INSERT INTO deliveries", "ON CONFLICT DO NOTHING"};
  NewRows events_{"INSERT INTO events"};
  NewRows payloads_{"INSERT INTO payloads"};
  NewRows sessions_{"INSERT INTO sessions"};
  NewRows checkpoints_{"INSERT INTO checkpoints"};
  NewRows tokens_{"INSERT INTO tokens"};
  NewRows budgets_{"INSERT INTO budgets"};
  NewRows spend_{"INSERT INTO spend",
                 "ON CONFLICT (session_id) DO UPDATE SET micros = excluded.micros, tokens = excluded.tokens, "
                 "held_micros = excluded.held_micros, held_tokens = excluded.held_tokens, "
                 "unpriced_calls = excluded.unpriced_calls"};
  NewRows observations_{"INSERT INTO observations",
                        "ON CONFLICT (route) DO UPDATE SET at = excluded.at, status = excluded.status, "
                        "code = excluded.code, model = excluded.model"};
  NewRows journal_{"INSERT INTO journal"};
  /// Changes to single rows, which are rarer. They follow the new rows, in their own order.
  std::vector<Statement> amendments_;
  bool removes_memos_ = false;
};

}  // namespace bailiff::postgres
