#pragma once

#include "sim/world/disk.hpp"
#include "sim/world/world.hpp"

namespace bailiff::sim {

/// A machine's disk, and the faults that strike it.
class Drive {
 public:
  /// `fails_at` is asked at the disk's fault points.
  Drive(World& world, std::string owner, std::function<bool(const std::string&)> fails_at);

  [[nodiscard]] const std::string& vfs_name() const { return disk_.vfs_name(); }
  void set_reachable(bool is_reachable) { disk_.set_reachable(is_reachable); }

  void fill(Millis lasts);
  void make_room() { disk_.set_full(false); }
  void lose_power();

  /// No fault strikes during `work`, though a full disk stays full.
  void sheltering(const std::function<void()>& work);

 private:
  bool fails(Disk::Access access);

  World& world_;
  std::string owner_;
  std::function<bool(const std::string&)> fails_at_;
  Disk disk_;
  Millis full_until_ = Millis::min();
  bool is_sheltered_ = false;
};

}  // namespace bailiff::sim
