#include "persistence/postgres_store.hpp"

#include "persistence/postgres_draft.hpp"
#include "platform/log.hpp"

namespace bailiff {

PostgresStore::PostgresStore(std::string url, Random& random, const std::optional<std::string>& expected_id)
    : url_(std::move(url)), connection_(std::make_unique<postgres::Connection>(url_)) {
  const auto formats = postgres::migrations();
  const std::int64_t format = postgres::format_of(*connection_, formats);
  if (expected_id &&
      (format == 0 || !connection_->query("SELECT FROM store WHERE id = $1", *expected_id).next()))
    throw OtherStore();
  if (format < std::ssize(formats)) {
    connection_->execute("BEGIN");
    postgres::migrate(*connection_, formats, new_identity(random));
    connection_->execute("COMMIT");
  }
  std::tie(identity_, position_) = postgres::read_position(*connection_);
}

void PostgresStore::reopen() {
  connection_.reset();
  cache_ = {};
  auto opened = std::make_unique<postgres::Connection>(url_);
  // A schema that has gone is not made again, as an empty store would ask everything again.
  StoreIdentity identity;
  postgres::Position position;
  if (postgres::format_of(*opened, postgres::migrations()) > 0)
    std::tie(identity, position) = postgres::read_position(*opened);
  if (identity.id != identity_.id || identity.incarnation != identity_.incarnation) {
    throw StoreError(
        StoreFault::unavailable,
        "its tables were removed or replaced while it was in use. Start this server again to use "
        "what the database holds now");
  }
  if (position.head.sequence < position_.head.sequence) {
    // To go on would ask the lost questions again, and repeat their effects.
    throw StoreError(
        StoreFault::unavailable,
        fmt::format(
            "its journal has gone back from entry {} to {}, so PostgreSQL has lost commits. Bring back the "
            "primary that has them; or stop every server, and run `bailiff restore --store` to go on without "
            "them",
            position_.head.sequence, position.head.sequence));
  }
  position_ = position;
  connection_ = std::move(opened);
}

// No commit is out, so the journal's head shows whether the store is still as we know it.
bool PostgresStore::mend_connection() {
  if (connection_) connection_->notice_hang_up();
  if (is_connected() || !epoch_) return is_connected();
  try {
    auto opened = std::make_unique<postgres::Connection>(url_);
    const auto [identity, position] = postgres::read_position(*opened);
    if (identity.incarnation == identity_.incarnation && position.head == position_.head) {
      connection_ = std::move(opened);
    } else {
      epoch_.reset();
    }
  } catch (const StoreError& error) {
    if (error.fault() != StoreFault::unavailable) epoch_.reset();
  }
  return is_connected();
}

void PostgresStore::read_together(const std::function<void()>& reads) {
  if (!mend_connection() && !epoch_)
    throw StoreError(StoreFault::unavailable, "it has changed while PostgreSQL could not be reached");
  reads();
}

void PostgresStore::commit_under(std::int64_t epoch) {
  epoch_ = epoch;
  cache_ = {};
}

postgres::Connection& PostgresStore::connection() {
  if (!is_connected()) throw StoreError(StoreFault::unavailable, "the connection to PostgreSQL was lost");
  return *connection_;
}

postgres::Cache& PostgresStore::cache() {
  connection();
  return cache_;
}

std::vector<CommitStatus> PostgresStore::commit(std::span<Transaction> batch) {
  const bool can_send = mend_connection();
  if (!epoch_) throw StoreError(StoreFault::unavailable, "this server is not the active one");
  if (!can_send) return std::vector(batch.size(), CommitStatus::unavailable);
  try {
    return write(batch);
  } catch (...) {
    epoch_.reset();
    cache_ = {};
    throw;
  }
}

std::vector<CommitStatus> PostgresStore::write(std::span<Transaction> batch) {
  try {
    postgres::Draft draft(connection(), cache_, position_, batch);
    if (!batch.empty() && std::ranges::count(draft.statuses(), CommitStatus::committed) == 0) {
      // A refusal may rest on a successor's rows, which were read under no epoch.
      if (connection().integer("SELECT epoch FROM head") == epoch_) return draft.statuses();
    }
    const postgres::Position& next = draft.position();
    std::vector<postgres::Statement> statements;
    statements.push_back(postgres::statement("SELECT advance($1, $2, $3, $4, $5)", *epoch_,
                                             position_.head.sequence, next.head.sequence,
                                             next.head.chain_hash, next.last.delivery));
    draft.move_to(statements);
    if (has_outgrown_plans()) statements.push_back({"DISCARD PLANS"});
    connection().run(statements);

    if (std::exchange(failing_, false)) log::warn("the store can be written again");
    if (has_outgrown_plans()) planned_at_ = position_.head.sequence;
    position_ = next;
    draft.teach(cache_);
    return draft.statuses();
  } catch (const postgres::Refusal& refusal) {
    return after_refusal(batch, refusal);
  }
}

std::vector<CommitStatus> PostgresStore::after_refusal(std::span<Transaction> batch,
                                                       const postgres::Refusal& refusal) {
  if (refusal.is_deposed()) throw StoreError(StoreFault::unavailable, "another server has taken it over");
  if (!refusal.is_conflict()) {
    if (!std::exchange(failing_, true))
      log::warn("the store cannot be written, so work is held until it can: {}", refusal.what());
    return std::vector(batch.size(), CommitStatus::unavailable);
  }
  // A unique key does not say whose row it refused, so the batch is halved until that one is alone.
  cache_ = {};
  if (batch.size() == 1) return {CommitStatus::refused};
  std::vector<CommitStatus> statuses = write(batch.first(batch.size() / 2));
  std::ranges::copy(write(batch.subspan(batch.size() / 2)), std::back_inserter(statuses));
  return statuses;
}

// A plan that suited a table of ten rows may read the whole of it, and a store can outgrow that plan long
// before autovacuum notices.
bool PostgresStore::has_outgrown_plans() const {
  constexpr std::int64_t too_small_to_matter = 256;
  return position_.head.sequence >= std::max(too_small_to_matter, planned_at_ * 2);
}

bool PostgresStore::is_writable() {
  if (!epoch_ || !is_connected()) return false;
  if (failing_) commit({});
  return !failing_ && connection().integer("SELECT epoch FROM head") == epoch_;
}

JournalHead PostgresStore::journal_head() {
  connection();
  return position_.head;
}

}  // namespace bailiff
