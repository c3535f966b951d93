#include "sim/world/drive.hpp"

#include <fmt/core.h>

namespace bailiff::sim {

Drive::Drive(World& world, std::string owner, std::function<bool(const std::string&)> fails_at)
    : world_(world),
      owner_(std::move(owner)),
      fails_at_(std::move(fails_at)),
      disk_(world.dice, [this](Disk::Access access) { return !is_sheltered_ && fails(access); }) {}

void Drive::fill(Millis lasts) {
  full_until_ = std::max(full_until_, world_.now() + lasts);
  world_.note(owner_, "", "has a full disk for " + spoken(lasts), Tone::fault).until = full_until_;
  disk_.set_full(true);
  world_.agenda.at(full_until_, [this] { disk_.set_full(world_.now() < full_until_); });
}

void Drive::lose_power() {
  const Disk::Damage damage = disk_.lose_power();
  world_.tally.cases["lost_write"] += damage.lost;
  world_.tally.cases["torn_write"] += damage.torn;
}

void Drive::sheltering(const std::function<void()>& work) {
  is_sheltered_ = true;
  const auto expose = [](Drive* drive) { drive->is_sheltered_ = false; };
  const std::unique_ptr<Drive, decltype(expose)> at_the_end(this);
  work();
}

bool Drive::fails(Disk::Access access) {
  static const std::map<Disk::Access, std::pair<FaultKind, std::string>> meanings{
      {Disk::Access::read, {FaultKind::read_error, "read"}},
      {Disk::Access::write, {FaultKind::write_error, "write"}},
      {Disk::Access::sync, {FaultKind::sync_error, "sync"}}};
  const auto& [kind, word] = meanings.at(access);
  if (fails_at_("disk." + word)) return true;
  if (world_.strikes(kind) == nullptr) return false;
  world_.note(owner_, "", fmt::format("has a {} of its disk fail", word), Tone::fault);
  return true;
}

}  // namespace bailiff::sim
