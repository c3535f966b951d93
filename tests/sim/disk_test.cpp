#include "sim/world/disk.hpp"

#include <catch2/catch.hpp>

#include "persistence/sqlite/database.hpp"

namespace bailiff::test {
namespace {

struct Machine {
  explicit Machine(std::uint64_t seed) : dice(seed) {}

  void open(const std::string& synchronous) {
    disk.set_reachable(true);
    database.emplace("file.db", disk.vfs_name());
    database->execute("PRAGMA journal_mode = WAL; CREATE TABLE IF NOT EXISTS t (x); PRAGMA synchronous = " +
                      synchronous);
  }

  void insert() { database->run("INSERT INTO t VALUES (zeroblob(9000))"); }

  sim::Disk::Damage lose_power() {
    disk.set_reachable(false);
    database.reset();
    return disk.lose_power();
  }

  sim::Dice dice;
  std::optional<sim::Disk::Access> failing;
  sim::Disk disk{dice, [this](sim::Disk::Access access) { return failing == access; }};
  std::optional<sqlite::Database> database;
};

}  // namespace

TEST_CASE("a loss of power takes writes that were not synced, and only those", "[sim]") {
  const std::string synchronous = GENERATE("FULL", "OFF");
  std::set<std::int64_t> rows_left;
  sim::Disk::Damage damage;
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    Machine machine(seed);
    machine.open(synchronous);
    for (int row = 0; row < 3; ++row) machine.insert();
    const auto [lost, torn] = machine.lose_power();
    damage = {damage.lost + lost, damage.torn + torn};
    machine.open(synchronous);
    rows_left.insert(machine.database->integer("SELECT count(*) FROM t"));
  }

  const bool is_synced = synchronous == "FULL";
  CHECK(rows_left.contains(3));
  CHECK(rows_left.contains(0) == !is_synced);
  CHECK((damage.lost > 0) == !is_synced);
  CHECK((damage.torn > 0) == !is_synced);
}

TEST_CASE("a simulated disk fills up, and fails writes and syncs, until it is mended", "[sim]") {
  Machine machine(1);
  machine.open("FULL");
  SECTION("full") {
    machine.disk.set_full(true);
    CHECK_THROWS_WITH(machine.insert(), "database or disk is full");
  }
  SECTION("failing") {
    machine.failing = GENERATE(sim::Disk::Access::write, sim::Disk::Access::sync);
    CHECK_THROWS_WITH(machine.insert(), "disk I/O error");
  }

  machine.disk.set_full(false);
  machine.failing.reset();
  machine.insert();
  CHECK(machine.database->integer("SELECT count(*) FROM t") == 1);
}

}  // namespace bailiff::test
