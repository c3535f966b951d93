#pragma once

#include <functional>
#include <memory>
#include <string>

#include "sim/world/dice.hpp"

namespace bailiff::sim {

/// A disk in memory, which SQLite reaches as a VFS.
///
/// A write can be read back at once, but only a sync makes it safe from a loss of power. A sync that fails
/// leaves its writes as they were. Making and removing a file are durable at once.
class Disk {
 public:
  enum class Access { read, write, sync };

  /// What a loss of power did to the writes that were not synced.
  struct Damage {
    std::int64_t lost = 0;
    std::int64_t torn = 0;
  };

  /// `fails` is asked before each access.
  Disk(Dice& dice, std::function<bool(Access)> fails);
  Disk(const Disk&) = delete;
  Disk& operator=(const Disk&) = delete;
  ~Disk();

  [[nodiscard]] const std::string& vfs_name() const;

  void set_full(bool is_full);

  /// A process that has been killed may run on for a little in a simulation. It must change nothing.
  void set_reachable(bool is_reachable);

  /// Each sector of each unsynced write is kept or lost.
  Damage lose_power();

  struct Parts;

 private:
  std::unique_ptr<Parts> parts_;
};

}  // namespace bailiff::sim
