#include "sim/world/database.hpp"

#include <fmt/core.h>

namespace bailiff::sim {
namespace {

constexpr Millis pause_before_recovery = 1s;

[[noreturn]] void lose_connection() {
  throw StoreError(StoreFault::unavailable, "the connection to the database was lost");
}

}  // namespace

/// One server's connection. As on PostgreSQL, it knows the journal's end only from when it last opened or
/// wrote.
class Database::RemoteTables final : public state::Tables {
 public:
  RemoteTables(Database& database, Client& client)
      : database_(database), client_(client), tables_(*database.tables_) {
    reopen({});
  }

  [[nodiscard]] const StoreIdentity& identity() const override { return tables_.identity(); }
  const JournalHead& head() override { return head_; }

  void reopen(std::optional<std::int64_t> epoch) override {
    database_.require_reach(client_);
    client_.connected_in = database_.life_;
    client_.epoch = epoch.value_or(client_.epoch);
    head_ = tables_.head();
  }

  bool is_ours() override { return client_.epoch == database_.helm_.epoch; }

  std::optional<std::string> write(const state::Writes& writes) override {
    auto refusal = database_.write(client_, writes);
    if (!refusal) head_ = writes.head;
    return refusal;
  }

  void read_together(const std::function<void(bool)>& reads) override {
    database_.require_connection(client_);
    tables_.read_together([&](bool /*was_edited*/) { reads(false); });
  }

  std::vector<state::RecordRow> records(std::span<const state::Place> places) override {
    return tables_.records(places);
  }
  std::vector<std::vector<std::int64_t>> keys(std::span<const state::Probe> probes) override {
    return tables_.keys(probes);
  }
  std::map<std::string, std::string> texts(state::Place place, std::string_view first,
                                           std::string_view last) override {
    return tables_.texts(place, first, last);
  }
  std::vector<state::MemoRow> memos(std::int64_t after, std::int64_t limit) override {
    return tables_.memos(after, limit);
  }
  std::vector<state::EntryRow> journal(std::optional<SubjectKey> about, std::int64_t after,
                                       std::int64_t limit) override {
    return tables_.journal(about, after, limit);
  }
  std::vector<std::string> faults() override { return tables_.faults(); }
  state::Compaction compact() override { return state::Compaction::not_ours; }

 private:
  Database& database_;
  Client& client_;
  sqlite::Tables& tables_;
  JournalHead head_;
};

class Database::RemoteHelm final : public Helm {
 public:
  RemoteHelm(Database& database, const Client& client) : database_(database), client_(client) {}

  HelmState look() override {
    database_.require_reach(client_);
    return database_.helm_;
  }

  bool take(const HelmState& seen, const Occupant& occupant) override {
    return change([&database = database_, seen, occupant] { return database.take(seen, occupant); });
  }

  bool confirm(std::int64_t epoch) override {
    return change([&helm = database_.helm_, epoch] {
      return helm.epoch == epoch && helm.occupant && ++helm.confirmations > 0;
    });
  }

  void leave(std::int64_t epoch) override {
    change([&helm = database_.helm_, epoch] {
      if (helm.epoch == epoch) helm = {epoch, helm.confirmations + 1};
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
      tables_(std::make_unique<sqlite::Tables>("store.db", world.dice, drive_.vfs_name())) {
  store_epoch(helm_.epoch);
}

void Database::store_epoch(std::int64_t epoch) {
  tables_->database().run("UPDATE store SET epoch = ?", epoch);
}

Database::~Database() {
  drive_.set_reachable(false);
}

std::unique_ptr<state::Tables> Database::open(Client& client) {
  return std::make_unique<RemoteTables>(*this, client);
}

void Database::serve(Client& client, const std::function<void()>& job) {
  client_ = &client;
  job();
  client_ = nullptr;
}

std::unique_ptr<Helm> Database::helm_for(const Client& client) {
  return std::make_unique<RemoteHelm>(*this, client);
}

Millis Database::stall(const std::string& server, Millis patience) const {
  const auto cut = cut_off_until_.find(server);
  return cut == cut_off_until_.end() ? 0ms : std::clamp(cut->second - world_.now(), 0ms, patience);
}

void Database::require_reach(const Client& client) const {
  if (!is_up_ || client.is_dead || stall(client.name, 1ms) > 0ms) lose_connection();
}

void Database::require_connection(Client& client) {
  if (std::exchange(client.connected_in, std::nullopt) != life_) lose_connection();
  require_reach(client);
  client.connected_in = life_;
}

std::optional<std::string> Database::write(Client& client, const state::Writes& writes) {
  const bool is_sent = client.connected_in == life_ && !client.is_dead;
  const Fault* late = is_sent ? world_.strikes(FaultKind::late_commit) : nullptr;
  if (late != nullptr)
    world_.note(client.name, "", "has a commit held up for " + spoken(late->lasts) + ", and gives up on it",
                Tone::fault);
  if (late != nullptr || (is_sent && stall(client.name, 1ms) > 0ms)) {
    client.connected_in.reset();
    land_later(
        client.name, late != nullptr ? late->lasts : 0ms,
        [this, name = client.name, epoch = client.epoch, writes] {
          ++world_.tally.cases[epoch == helm_.epoch ? "commit_landed_late" : "commit_came_after_its_epoch"];
          land(name, epoch, writes);
        });
  }
  require_connection(client);
  return land(client.name, client.epoch, writes);
}

std::optional<std::string> Database::land(const std::string& server, std::int64_t epoch,
                                          const state::Writes& writes) {
  std::optional<std::string> refusal;
  try {
    tables_->write_under(epoch);
    refusal = tables_->write(writes);
  } catch (const sqlite::Error&) {
    // As PostgreSQL does when a sync fails.
    go_down(0ms);
    throw;
  }
  if (!is_up_) lose_connection();
  if (epoch != helm_.epoch && !refusal) {
    world_.usurpations.push_back(
        fmt::format("A commit of {} under epoch {} landed in epoch {}.", server, epoch, helm_.epoch));
  }
  world_.note_commits(tables_->head().sequence);
  return refusal;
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

bool Database::take(const HelmState& seen, const Occupant& occupant) {
  if (seen.epoch != helm_.epoch || seen.confirmations != helm_.confirmations) return false;
  // The rest of the helm is in memory, so this write must not be left in doubt.
  drive_.sheltering([&] { store_epoch(helm_.epoch + 1); });
  if (helm_.epoch > 0 && !world_.is_over())
    ++world_.tally
          .cases[helm_.occupant && helm_.occupant->name == occupant.name ? "helm_taken_again" : "failover"];
  helm_ = {helm_.epoch + 1, helm_.confirmations + 1, occupant};
  if (!world_.is_over())
    world_.note(occupant.name, "", fmt::format("takes the helm, under epoch {}", helm_.epoch));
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
    tables_->reopen({});
  } catch (const StoreError& error) {
    if (error.fault() != StoreFault::unavailable) world_.mishaps.push_back(error.problem().detail);
    drive_.set_reachable(false);
    return world_.agenda.after(pause_before_recovery, [this] { recover(); });
  }
  is_up_ = true;
  world_.note_commits(tables_->head().sequence);
}

void Database::restart_for_survey() {
  cut_off_until_.clear();
  drive_.set_reachable(false);
  drive_.make_room();
  drive_.lose_power();
  recover();
}

}  // namespace bailiff::sim
