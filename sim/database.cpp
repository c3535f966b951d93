#include "sim/database.hpp"

#include <fmt/core.h>

#include "persistence/sqlite.hpp"
#include "persistence/sqlite_store.hpp"

namespace bailiff::sim {
namespace {

constexpr Millis pause_before_recovery = 1s;

[[noreturn]] void lose_connection() {
  throw StoreError(StoreFault::unavailable, "the connection to the database was lost");
}

}  // namespace

class Database::Tables final : public SqliteStore {
 public:
  explicit Tables(Database& owner)
      : SqliteStore("store.db", owner.world_.dice, owner.drive_.vfs_name()), owner_(owner) {}

  std::vector<CommitStatus> commit(std::span<Transaction> batch) override { return owner_.commit(batch); }
  void commit_under(std::int64_t epoch) override { owner_.client_->epoch = epoch; }

  void reopen() override {
    owner_.require_reach(*owner_.client_);
    owner_.client_->connected_in = owner_.life_;
  }

  void read_together(const std::function<void()>& reads) override {
    owner_.require_connection();
    SqliteStore::read_together(reads);
  }

  /// As on PostgreSQL.
  Compaction compact() override { return Compaction::not_ours; }

  using SqliteStore::close;
  void store_epoch(std::int64_t epoch) { database().run("UPDATE store SET epoch = ?", epoch); }

 private:
  Database& owner_;
};

class Database::RemoteSeat final : public Seat {
 public:
  RemoteSeat(Database& database, const Client& client) : database_(database), client_(client) {}

  SeatState look() override {
    database_.require_reach(client_);
    return database_.seat_;
  }

  bool take(const SeatState& seen, const Occupant& occupant) override {
    return change([&database = database_, seen, occupant] { return database.take(seen, occupant); });
  }

  bool confirm(std::int64_t epoch) override {
    return change([&seat = database_.seat_, epoch] {
      return seat.epoch == epoch && seat.occupant && ++seat.confirmations > 0;
    });
  }

  void leave(std::int64_t epoch) override {
    change([&seat = database_.seat_, epoch] {
      if (seat.epoch == epoch) seat = {epoch, seat.confirmations + 1};
      return true;
    });
  }

 private:
  bool change(const std::function<bool()>& make) {
    const bool is_cut_off = database_.stall(client_.name, 1ms) > 0ms;
    if (is_cut_off && !client_.is_dead && database_.world_.dice.one_in(2))
      database_.land_later(client_.name, 0ms, make);
    database_.require_reach(client_);
    return make();
  }

  Database& database_;
  const Client& client_;
};

Database::Database(World& world, std::function<void()> on_take)
    : world_(world),
      on_take_(std::move(on_take)),
      // A commit goes on, whatever becomes of the server that sent it.
      drive_(world, database_name,
             [this](const std::string& point) {
               if (client_ != nullptr) (void)client_->injector.fails_at(point);
               return false;
             }),
      tables_(std::make_unique<Tables>(*this)) {
  tables_->store_epoch(seat_.epoch);
}

Database::~Database() {
  drive_.set_reachable(false);
}

Store& Database::open(Client& client) {
  require_reach(client);
  client.connected_in = life_;
  return *tables_;
}

void Database::serve(Client& client, const std::function<void()>& job) {
  client_ = &client;
  job();
  client_ = nullptr;
}

std::unique_ptr<Seat> Database::seat_for(const Client& client) {
  return std::make_unique<RemoteSeat>(*this, client);
}

Millis Database::stall(const std::string& server, Millis patience) const {
  const auto cut = cut_off_until_.find(server);
  return cut == cut_off_until_.end() ? 0ms : std::clamp(cut->second - world_.now(), 0ms, patience);
}

void Database::require_reach(const Client& client) const {
  if (!is_up_ || client.is_dead || stall(client.name, 1ms) > 0ms) lose_connection();
}

void Database::require_connection() {
  if (std::exchange(client_->connected_in, std::nullopt) != life_) lose_connection();
  require_reach(*client_);
  client_->connected_in = life_;
}

std::vector<CommitStatus> Database::commit(std::span<Transaction> batch) {
  Client& client = *client_;
  return commit_with_faults(client.injector, batch, [&] {
    const bool is_sent = client.connected_in == life_ && !client.is_dead;
    const Fault* late = is_sent ? world_.strikes(FaultKind::late_commit) : nullptr;
    if (late != nullptr)
      world_.note(client.name, "", "has a commit held up for " + spoken(late->lasts) + ", and gives up on it",
                  Tone::fault);
    if (late != nullptr || (is_sent && stall(client.name, 1ms) > 0ms)) {
      client.connected_in.reset();
      land_later(
          client.name, late != nullptr ? late->lasts : 0ms,
          [this, name = client.name, epoch = client.epoch,
           copy = std::vector(batch.begin(), batch.end())]() mutable {
            ++world_.tally.cases[epoch == seat_.epoch ? "commit_landed_late" : "commit_came_after_its_epoch"];
            land(name, epoch, copy);
          });
    }
    require_connection();
    return land(client.name, client.epoch, batch);
  });
}

std::vector<CommitStatus> Database::land(const std::string& server, std::int64_t epoch,
                                         std::span<Transaction> batch) {
  const std::int64_t before = tables_->journal_head().sequence;
  std::vector<CommitStatus> statuses;
  try {
    tables_->SqliteStore::commit_under(epoch);
    statuses = tables_->SqliteStore::commit(batch);
  } catch (const sqlite::Error&) {
    // As PostgreSQL does when a sync fails.
    go_down(0ms);
    throw;
  }
  if (!is_up_) lose_connection();
  if (epoch != seat_.epoch && tables_->journal_head().sequence != before) {
    world_.usurpations.push_back(
        fmt::format("A commit of {} under epoch {} landed in epoch {}.", server, epoch, seat_.epoch));
  }
  world_.note_commits(tables_->journal_head().sequence);
  return statuses;
}

void Database::land_later(const std::string& server, Millis delay, std::function<void()> change) {
  world_.agenda.after(std::max(delay, stall(server, Millis::max())),
                      [this, life = life_, change = std::move(change)] {
                        try {
                          if (life == life_ && is_up_) change();
                        } catch (const StoreError&) {
                          ++world_.tally.cases["late_change_refused"];
                        }
                      });
}

bool Database::take(const SeatState& seen, const Occupant& occupant) {
  if (seen.epoch != seat_.epoch || seen.confirmations != seat_.confirmations) return false;
  // The rest of the seat is in memory, so this write must not be left in doubt.
  drive_.sheltering([&] { tables_->store_epoch(seat_.epoch + 1); });
  if (seat_.epoch > 0 && !world_.is_over())
    ++world_.tally
          .cases[seat_.occupant && seat_.occupant->name == occupant.name ? "seat_taken_again" : "failover"];
  seat_ = {seat_.epoch + 1, seat_.confirmations + 1, occupant};
  if (!world_.is_over())
    world_.note(occupant.name, "", fmt::format("takes the seat, under epoch {}", seat_.epoch));
  on_take_();
  return true;
}

void Database::cut_off(const std::string& server, Millis lasts) {
  cut_off_until_[server] = world_.now() + std::max(lasts, stall(server, Millis::max()));
}

bool Database::restart(Millis downtime) {
  if (!is_up_) return false;
  world_.note(database_name, "", "loses power", Tone::fault).until = world_.now() + downtime;
  go_down(downtime);
  drive_.lose_power();
  return true;
}

// This may be called from deep inside SQLite, so the disk is only cut off here.
void Database::go_down(Millis downtime) {
  if (!std::exchange(is_up_, false)) return;
  ++life_;
  drive_.set_reachable(false);
  world_.agenda.after(downtime, [this] { recover(); });
}

void Database::recover() {
  try {
    tables_->close();
    drive_.set_reachable(true);
    tables_->SqliteStore::reopen();
  } catch (const StoreError& error) {
    if (error.fault() != StoreFault::unavailable) world_.mishaps.push_back(error.problem().detail);
    drive_.set_reachable(false);
    return world_.agenda.after(pause_before_recovery, [this] { recover(); });
  }
  is_up_ = true;
  world_.note_commits(tables_->journal_head().sequence);
}

void Database::restart_for_survey() {
  cut_off_until_.clear();
  drive_.set_reachable(false);
  drive_.make_room();
  drive_.lose_power();
  recover();
}

}  // namespace bailiff::sim
