#include "persistence/postgres/tables.hpp"

#include "persistence/postgres/writes.hpp"
#include "platform/text.hpp"

namespace bailiff::postgres {

Tables::Tables(std::string url, Random& random, const std::optional<std::string>& expected_id)
    : url_(std::move(url)), connection_(std::make_unique<Connection>(url_)) {
  const std::int64_t format = format_of(*connection_);
  if (expected_id &&
      (format == 0 || !connection_->query("SELECT FROM store WHERE id = $1", *expected_id).next()))
    throw OtherStore();
  if (format < store_format) {
    Connection patient(url_, patience_for_upkeep);
    patient.execute("BEGIN");
    migrate(patient, new_identity(random));
    patient.execute("COMMIT");
  }
  std::tie(identity_, head_) = read_position(*connection_);
}

void Tables::reopen(std::optional<std::int64_t> epoch) {
  connection_.reset();
  auto opened = std::make_unique<Connection>(url_);
  // A schema that has gone is not made again, as an empty store would ask everything again.
  StoreIdentity identity;
  JournalHead head;
  if (format_of(*opened) > 0) std::tie(identity, head) = read_position(*opened);
  if (identity.id != identity_.id || identity.incarnation != identity_.incarnation) {
    throw StoreError(
        StoreFault::unavailable,
        "its tables were removed or replaced while it was in use. Start this server again to use "
        "what the database holds now");
  }
  if (head.sequence < head_.sequence) {
    // To go on would ask the lost questions again, and repeat their effects.
    throw StoreError(
        StoreFault::unavailable,
        fmt::format(
            "its journal has gone back from entry {} to {}, so PostgreSQL has lost commits. Bring back the "
            "primary that has them; or stop every server, and run `bailiff restore --store` to go on without "
            "them",
            head_.sequence, head.sequence));
  }
  head_ = head;
  last_filed_.reset();
  if (epoch) epoch_ = epoch;
  connection_ = std::move(opened);
}

// No write is out, so the journal's head and the last filing show whether the store is still as we know it.
bool Tables::mend_connection() {
  if (connection_) connection_->notice_hang_up();
  if (is_connected() || !epoch_) return is_connected();
  try {
    auto opened = std::make_unique<Connection>(url_);
    const auto [identity, head] = read_position(*opened);
    const bool has_last_filing =
        !last_filed_ ||
        collect(opened->query("SELECT place, body FROM records WHERE place = $1", last_filed_->first),
                read_record) == std::vector{*last_filed_};
    if (identity.incarnation == identity_.incarnation && head == head_ && has_last_filing) {
      connection_ = std::move(opened);
    } else {
      epoch_.reset();
    }
  } catch (const StoreError& error) {
    if (error.fault() != StoreFault::unavailable) epoch_.reset();
  }
  return is_connected();
}

void Tables::read_together(const std::function<void(bool)>& reads) {
  if (!mend_connection() && !epoch_)
    throw StoreError(StoreFault::unavailable, "it has changed while PostgreSQL could not be reached");
  reads(false);
}

Connection& Tables::connection() {
  if (!is_connected()) throw StoreError(StoreFault::unavailable, "the connection to PostgreSQL was lost");
  return *connection_;
}

const JournalHead& Tables::head() {
  connection();
  return head_;
}

bool Tables::is_ours() {
  return epoch_ && is_connected() && connection().integer("SELECT epoch FROM head") == epoch_;
}

std::optional<std::string> Tables::write(const state::Writes& writes) {
  const bool can_send = mend_connection();
  if (!epoch_) throw StoreError(StoreFault::unavailable, "this server is not the active one");
  if (!can_send) return "the connection to PostgreSQL was lost";
  // Until the outcome is known.
  const std::int64_t epoch = *std::exchange(epoch_, std::nullopt);
  std::vector<Statement> statements = statements_for(writes);
  statements.insert(statements.begin(), statement("SELECT advance($1, $2, $3, $4)", epoch, head_.sequence,
                                                  writes.head.sequence, writes.head.chain_hash));
  // A plan that suited a table of ten rows may read the whole of it, and a store can outgrow that plan long
  // before autovacuum notices.
  constexpr std::int64_t too_small_to_matter = 256;
  const bool has_outgrown_plans =
      !writes.records.empty() && head_.sequence >= std::max(too_small_to_matter, planned_at_ * 2);
  if (has_outgrown_plans) statements.push_back({"DISCARD PLANS"});
  std::optional<std::string> cause;
  try {
    connection().run(statements);
    if (has_outgrown_plans) planned_at_ = head_.sequence;
    head_ = writes.head;
    if (!writes.records.empty()) last_filed_ = writes.records.back();
  } catch (const Refusal& refusal) {
    if (refusal.is_deposed()) throw StoreError(StoreFault::unavailable, "another server has taken it over");
    cause = refusal.what();
  }
  epoch_ = epoch;
  return cause;
}

// PostgreSQL takes no hints, so each query leaves its planner one choice. A subquery that has an OFFSET or a
// LIMIT is run for each row, and is never turned into a join.

std::vector<state::RecordRow> Tables::records(std::span<const state::Place> places) {
  return collect(
      connection().query(
          "SELECT p, body FROM unnest($1) p, LATERAL (SELECT body FROM records WHERE place = p OFFSET 0) own",
          std::vector(places.begin(), places.end())),
      read_record);
}

std::vector<std::vector<std::int64_t>> Tables::keys(std::span<const state::Probe> probes) {
  std::vector<std::vector<std::int64_t>> found(probes.size());
  if (probes.empty()) return found;
  std::vector<std::int64_t> terms;
  std::vector<std::int64_t> afters;
  std::vector<std::int64_t> limits;
  for (const auto& [term, stretch] : probes) {
    terms.push_back(term);
    afters.push_back(stretch.after);
    limits.push_back(stretch.limit);
  }
  const bool backwards = probes.front().stretch.backwards;
  Rows row = connection().query(
      fmt::format(
          "SELECT probe, key FROM unnest($1, $2, $3) WITH ORDINALITY AS wanted (term, after, most, probe), "
          "LATERAL (SELECT key FROM hash_index WHERE hash = term AND key {} LIMIT most) own",
          backwards ? "< after ORDER BY key DESC" : "> after ORDER BY key"),
      terms, afters, limits);
  while (row.next()) {
    auto& keys = found.at(row.integer() - 1);
    keys.push_back(row.integer());
  }
  return found;
}

std::map<std::string, std::string> Tables::texts(state::Place place, std::string_view first,
                                                 std::string_view last) {
  return read_parts(connection().query(select_texts, place, first, last));
}

std::vector<state::MemoRow> Tables::memos(std::int64_t after, std::int64_t limit) {
  return collect(connection().query(select_memos, after, limit), read_memo);
}

std::vector<state::EntryRow> Tables::journal(std::optional<SubjectKey> about, std::int64_t after,
                                             std::int64_t limit) {
  const std::string sql = fmt::format(
      "SELECT {} FROM {} WHERE sequence > $1 ORDER BY sequence LIMIT $2", entry_columns,
      about ? "(SELECT * FROM journal WHERE subject_key = $3 AND kind = $4 OFFSET 0) own" : "journal");
  return collect(about ? connection().query(sql, after, limit, about->key, about->kind)
                       : connection().query(sql, after, limit),
                 read_entry);
}

std::vector<std::string> Tables::faults() {
  return collect(connection().query(R"sql(
    SELECT relname::text FROM pg_class c
    WHERE relnamespace = 'bailiff'::regnamespace AND relkind = 'r' AND relpersistence != 'p')sql"),
                 [](Rows& row) {
                   return fmt::format("the table {} is unlogged, so a crash would empty it",
                                      text::repaired(row.text()));
                 });
}

}  // namespace bailiff::postgres
