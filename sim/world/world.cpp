#include "sim/world/world.hpp"

#include <fmt/core.h>

namespace bailiff::sim {

void Tally::add(const Tally& other) {
  for (const auto part : {&Tally::faults, &Tally::points, &Tally::cases}) {
    for (const auto& [name, count] : other.*part) (this->*part)[name] += count;
  }
}

World::World(const Scenario& given)
    : scenario(given), dice(given.seed), storm_ends(given.faults_end), has_struck_(given.faults.size()) {
  for (const Fault& fault : scenario.faults) {
    if (!fault.point.empty()) by_point_.emplace(fault.point, Waiting{&fault});
    if (!describe(fault.kind).is_timed) by_kind_.emplace(fault.kind, Waiting{&fault});
  }
}

const Fault* World::strikes(FaultKind kind, std::string_view name, std::string_view other_name) {
  for (auto [entry, end] = by_kind_.equal_range(kind); entry != end; ++entry) {
    const Fault& fault = *entry->second.fault;
    const bool is_aimed = fault.target.empty() || fault.target == name || fault.target == other_name;
    if (!is_aimed || !takes_chance(entry->second)) continue;
    count(fault);
    return &fault;
  }
  return nullptr;
}

const Fault* World::strikes_at(std::string_view point) {
  for (auto [entry, end] = by_point_.equal_range(point); entry != end; ++entry) {
    if (takes_chance(entry->second)) return entry->second.fault;
  }
  return nullptr;
}

bool World::takes_chance(Waiting& waiting) {
  const Fault& fault = *waiting.fault;
  if (!is_stormy() || now() < fault.at || now() > fault.until || waiting.taken == fault.times) return false;
  if (++waiting.chances < fault.nth || dice.between(1, certain) > fault.odds) return false;
  ++waiting.taken;
  return true;
}

void World::count(const Fault& fault) {
  has_struck_.at(&fault - scenario.faults.data()) = true;
  history.first_strikes.emplace(fault.kind, now());
  ++tally.faults[std::string(describe(fault.kind).name)];
  if (!fault.point.empty()) ++tally.points[fault.point];
}

std::vector<std::size_t> World::idle_faults() const {
  std::vector<std::size_t> places;
  for (std::size_t i = 0; i < has_struck_.size(); ++i) {
    if (!has_struck_[i]) places.push_back(i);
  }
  return places;
}

Note& World::note(std::string who, std::string about, std::string text, Tone tone) {
  return notes.emplace_back(Note{now(), std::move(who), std::move(about), std::move(text), tone});
}

void World::note_commits(std::int64_t sequence) {
  if (std::exchange(noted_sequence_, sequence) != sequence)
    note("server", "", "", Tone::fault).journal_sequence = sequence;
}

std::string spoken(Millis time) {
  const auto two_units = [](std::int64_t count, std::string_view large, std::string_view small) {
    return fmt::format("{} {}", count / 60, large) +
           (count % 60 == 0 ? "" : fmt::format(" {} {}", count % 60, small));
  };
  if (time < 1s) return fmt::format("{} ms", time.count());
  if (time < 2min) return fmt::format("{:g} s", static_cast<double>((time + 50ms) / 100ms) / 10);
  return time < 1h ? two_units(time / 1s, "min", "s") : two_units(time / 1min, "h", "min");
}

}  // namespace bailiff::sim
