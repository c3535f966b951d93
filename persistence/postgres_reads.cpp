// Reads of handoffs and the journal.

#include <fmt/core.h>

#include "persistence/postgres_standing.hpp"
#include "persistence/postgres_store.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

using postgres::Rows;
using postgres::statement;

constexpr std::int64_t audited_rows_in_a_query = 2000;
constexpr std::size_t most_miscounts_listed = 20;

/// Of each session, what it is charged and the part of that which is held.
using Sums = std::map<std::string, std::pair<Amount, Amount>>;

Handoff read_fixed_part(Rows& row) {
  return {.key = row.integer(),
          .revision = row.integer(),
          .id = row.text(),
          .job_id = row.text(),
          .resource_id = row.text(),
          .gate = row.text(),
          .fingerprint = row.text(),
          .semantic = row.integer() != 0,
          .independent = row.integer() != 0,
          .trace = json::members(row.document()),
          .created_at = row.time(),
          .question_bytes = row.integer(),
          .state = row.word<State>()};
}

void add_words(std::map<std::string, std::string>& bodies, std::vector<Attempt>& attempts) {
  for (Attempt& attempt : attempts) {
    const json::Value words = read_part(bodies[words_part(attempt)]);
    attempt.detail = json::string_at(words, "detail");
    attempt.reasons = json::strings_of(json::member(words, "reasons"));
  }
}

/// What `read` makes of the rest of each row, by the key in its first column.
template <class Reader>
auto by_handoff(Rows& row, const Reader& read) {
  std::map<HandoffKey, std::vector<decltype(read(row))>> all;
  while (row.next()) {
    const HandoffKey key = row.integer();
    all[key].push_back(read(row));
  }
  return all;
}

Texts without_question(const Texts& texts) {
  return {.enclosures = texts.enclosures, .withheld = texts.withheld, .output = texts.output};
}

/// A standing that is damaged adds nothing here. The audit of its handoff reports it.
void add_costs(std::string_view standing, Sums& sums) {
  const json::Value document = read_part(standing);
  for (const json::Value& attempt : json::elements(json::member(document, "attempts"))) {
    const json::Value* stored = json::find(attempt, "cost");
    if (stored == nullptr) continue;
    const Cost cost = cost_from(*stored);
    for (const std::string& account : cost.accounts()) {
      auto& [charged, held] = sums[account];
      charged = charged + cost.charged();
      if (json::string_at(attempt, "status") == name_of(AttemptStatus::active)) held = held + cost.reserved;
    }
  }
}

std::vector<std::string> miscounted_sessions(postgres::Connection& connection) {
  Sums sums;
  // In stretches of keys, so that no one query grows with the store.
  for (std::optional<std::int64_t> from = 0; from;) {
    const std::int64_t until = *from + audited_rows_in_a_query;
    Rows row = connection.query(
        R"sql(SELECT standing FROM states WHERE key >= $1 AND key < $2 AND position('"cost"' IN standing) > 0)sql",
        *from, until);
    while (row.next()) add_costs(row.text(), sums);
    from = first(connection.query("SELECT key FROM states WHERE key >= $1 ORDER BY key LIMIT 1", until),
                 read_integer);
  }
  Rows row = connection.query("SELECT session_id, micros, tokens, held_micros, held_tokens FROM spend");
  while (row.next()) {
    auto& [charged, held] = sums[row.text()];
    charged = charged - Amount{row.integer(), row.integer()};
    held = held - Amount{row.integer(), row.integer()};
  }
  std::vector<std::string> sessions;
  for (const auto& [session, difference] : sums) {
    if (difference != Sums::mapped_type() && sessions.size() < most_miscounts_listed)
      sessions.push_back(session);
  }
  return sessions;
}

}  // namespace

std::optional<HandoffKey> PostgresStore::find(std::string_view name) {
  if (const auto key = cache().key_of(name)) return key;
  return first(connection().query("SELECT handoff FROM names WHERE name = $1", name), read_integer);
}

bool PostgresStore::has_handoff(HandoffKey key) {
  return cache().handoff(key) != nullptr ||
         connection().query("SELECT FROM handoffs WHERE key = $1", key).next();
}

Handoff PostgresStore::handoff(HandoffKey key) {
  const auto damage = cache().handoff(key) == nullptr ? read_handoffs({key}) : std::nullopt;
  if (const Handoff* known = cache().handoff(key)) return *known;
  throw damage.value_or(missing("handoff", key));
}

std::optional<StoreError> PostgresStore::read_handoffs(const std::vector<HandoffKey>& keys) {
  const auto for_each_key = [&](std::string_view select) {
    return statement(fmt::format("SELECT k, own.* FROM unnest($1) k, LATERAL ({} OFFSET 0) own", select),
                     keys);
  };
  std::vector<Rows> found = connection().run(std::array{
      for_each_key(
          "SELECT key, revision, id, job_id, resource_id, gate, fingerprint, semantic, independent, trace, "
          "created_at, question_bytes, state, standing, transport "
          "FROM handoffs JOIN states USING (key) WHERE key = k"),
      for_each_key("SELECT session_id, caller FROM askers WHERE handoff = k ORDER BY number"),
      for_each_key(
          "SELECT part, body FROM texts WHERE handoff = k AND part > 'attempt ' AND part < 'attempt!'"),
      for_each_key("SELECT number, id, consumer, result_hash, effect, recorded_at, detail FROM receipts "
                   "WHERE source = k AND kind = 'handoff'")});
  std::optional<StoreError> damage;
  const auto noting_damage = [&](const auto& read) {
    try {
      read();
    } catch (const StoreError& error) {
      damage = error;
    }
  };
  noting_damage([&] {
    auto askers = by_handoff(found[1], [](Rows& row) { return Asker{row.text(), row.text()}; });
    auto words = by_handoff(found[2], [](Rows& row) { return std::pair{row.text(), row.text()}; });
    auto receipts =
        by_handoff(found[3], [](Rows& row) { return std::pair{row.integer(), read_receipt(row)}; });
    for (Rows& row = found[0]; row.next();) {
      noting_damage([&, key = row.integer()] {
        Handoff loaded = read_fixed_part(row);
        postgres::read_standing(row.document(), loaded);
        loaded.askers = std::move(askers[key]);
        std::map<std::string, std::string> bodies(words[key].begin(), words[key].end());
        add_words(bodies, loaded.attempts);
        for (auto& [number, receipt] : std::map(receipts[key].begin(), receipts[key].end()))
          loaded.receipts.push_back(std::move(receipt));
        if (!holds_together(loaded) || row.optional_text() != postgres::active_transport(loaded))
          throw contradiction_in(loaded);
        cache_.keep(loaded);
      });
    }
  });
  return damage;
}

Texts PostgresStore::texts(HandoffKey key, Parts parts) {
  if (const Texts* known = cache().texts(key)) return parts == Parts::all ? *known : without_question(*known);
  Texts loaded;
  Rows row = connection().query("SELECT part, body FROM texts WHERE handoff = $1 AND part != $2", key,
                                parts == Parts::all ? std::string_view() : std::string_view("question"));
  while (row.next()) {
    const std::string name = row.text();
    for (const auto& [part, member] : text_parts) {
      if (part == name) loaded.*member = row.text();
    }
  }
  if (parts == Parts::all) cache().keep_texts(key, std::make_shared<const Texts>(loaded));
  return loaded;
}

std::vector<Relative> PostgresStore::related(const Handoff& handoff) {
  if (cache().is_alone(handoff)) return {};
  auto relatives =
      collect(connection().query(
                  "SELECT id, gate, (SELECT state FROM states WHERE key = h.key) FROM handoffs h "
                  "WHERE fingerprint BETWEEN $1 AND $1 AND key != $2 ORDER BY fingerprint, key LIMIT $3",
                  handoff.fingerprint, handoff.key, max_relatives),
              [](Rows& row) { return Relative{row.text(), row.text(), row.word<State>()}; });
  if (relatives.empty()) cache().note_alone(handoff.key);
  return relatives;
}

std::optional<Memo> PostgresStore::memo(const Hash& key) {
  Rows row = connection().query("SELECT request_hash, status, reply FROM memos WHERE request_key = $1", key);
  if (!row.next()) return std::nullopt;
  return Memo{{key, row.text()}, static_cast<int>(row.integer()), json::members(row.document())};
}

std::optional<std::string> PostgresStore::first_caller(SubjectKey subject) {
  return first(connection().query(
                   "SELECT caller FROM (SELECT caller, sequence FROM journal WHERE subject_key = $1 AND "
                   "kind = $2 OFFSET 0) own ORDER BY sequence LIMIT 1",
                   subject.key, subject.kind),
               read_text);
}

std::vector<JournalEntry> PostgresStore::journal_of(SubjectKey subject) {
  // OFFSET 0 keeps the planner from walking the whole journal, which is in the order that is asked for.
  return collect(
      connection().query(
          "SELECT sequence, at, caller, action, subject, facts, trace, hash, chain_hash FROM (SELECT * "
          "FROM journal WHERE subject_key = $1 AND kind = $2 OFFSET 0) own ORDER BY sequence",
          subject.key, subject.kind),
      read_entry);
}

std::vector<JournalRow> PostgresStore::journal(std::int64_t after, std::int64_t limit) {
  return collect(
      connection().query(R"sql(
    SELECT sequence, at, caller, action, subject, facts, trace, hash, chain_hash, kind, CASE kind
      WHEN 'handoff' THEN (SELECT true FROM handoffs WHERE key = subject_key)
      WHEN 'event' THEN (SELECT true FROM events WHERE key = subject_key)
      WHEN 'session' THEN (SELECT true FROM sessions WHERE key = subject_key)
      WHEN 'budget' THEN (SELECT true FROM budgets WHERE key = subject_key)
      ELSE (SELECT true FROM tokens WHERE key = subject_key) END
    FROM journal WHERE sequence > $1 ORDER BY sequence LIMIT $2)sql",
                         after, limit),
      [](Rows& row) { return JournalRow{read_entry(row), row.word<SubjectKind>(), row.integer() != 0}; });
}

std::int64_t PostgresStore::count(State state) {
  if (state != State::consumed)
    return connection().integer("SELECT count(*) FROM states WHERE state = $1", state);
  // Nearly all end up consumed, so that count is what the others leave. Keys have no gaps.
  return connection().integer(
      "SELECT coalesce((SELECT max(key) FROM handoffs), 0) - (SELECT count(*) FROM states WHERE state < "
      "'consumed') - (SELECT count(*) FROM states WHERE state > 'consumed')");
}

Backlog PostgresStore::backlog() {
  Rows row = connection().query(R"sql(
    SELECT (SELECT count(*) FROM deliveries), (SELECT count(*) FROM receipts WHERE effect = 'in_doubt'),
      (SELECT created_at FROM handoffs WHERE key =
        (SELECT key FROM states WHERE state BETWEEN 'queued' AND 'queued' ORDER BY state, key LIMIT 1)))sql");
  row.next();
  Backlog counted{.undelivered = row.integer(), .in_doubt = row.integer()};
  if (!row.skip_null()) counted.oldest_queued = row.time();
  for (const State state : {State::queued, State::leased, State::validated, State::failed})
    counted.handoffs_by_state[std::string(name_of(state))] = count(state);
  return counted;
}

std::vector<std::string> PostgresStore::structural_faults() {
  // An audit starts here, and must go on to read what the database really holds.
  cache() = {};
  std::vector<std::string> faults = collect(
      connection().query(R"sql(
    SELECT relname::text FROM pg_class c
    WHERE relnamespace = 'bailiff'::regnamespace AND relkind = 'r' AND relpersistence != 'p')sql"),
      [](Rows& row) {
        return fmt::format("the table {} is unlogged, so a crash would empty it", text::repaired(row.text()));
      });
  for (const std::string& session : miscounted_sessions(connection()))
    faults.push_back(miscounted_spend(session));
  return faults;
}

}  // namespace bailiff
