#include "runtime/planned_faults.hpp"

#include <algorithm>
#include <charconv>
#include <csignal>
#include <thread>

#include "platform/log.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

constexpr std::int64_t usual_delay_ms = 1000;
constexpr std::int64_t largest_number = 3'600'000;

Problem bad_plan(std::string detail) {
  return {Code::invalid_request, std::move(detail)};
}

}  // namespace

Expected<PlannedFault> parse_fault(std::string_view text) {
  using enum PlannedFault::Action;
  const auto sides = text::split(text, '=');
  const auto how = text::split(sides.size() == 2 ? sides[1] : "", ':');
  const std::map<std::string, PlannedFault::Action> actions{
      {"crash", crash}, {"error", error}, {"delay", delay}};
  if (how.empty() || how.size() > 2 || !actions.contains(how[0]))
    return bad_plan("Write POINT=crash, POINT=error or POINT=delay, and :N after it if you wish.");

  PlannedFault fault{sides[0], actions.at(how[0])};
  std::vector<std::string> names;
  for (const FaultPoint& point : fault_points()) names.push_back(point.name);
  if (std::ranges::count(names, fault.point) == 0) {
    const auto meant = text::likely_meant(fault.point, names);
    return bad_plan(fmt::format("There is no such fault point{} `bailiff sim --list-faults` names them.",
                                meant ? "; did you mean " + *meant + "?" : "."));
  }
  if (how.size() == 1) {
    if (fault.action == delay) fault.number = usual_delay_ms;
    return fault;
  }
  const char* const end = how[1].data() + how[1].size();
  const auto read = std::from_chars(how[1].data(), end, fault.number);
  if (read.ptr == end && read.ec == std::errc() && fault.number >= 1 && fault.number <= largest_number)
    return fault;
  return bad_plan(
      fmt::format("N must be from 1 to {}: which arrival crashes or fails, or the milliseconds of a delay.",
                  largest_number));
}

bool PlannedFaults::fails_at(const std::string& point) {
  using enum PlannedFault::Action;
  std::unique_lock lock(mutex_);
  const std::int64_t arrival = ++arrivals_[point];
  lock.unlock();

  bool fails = false;
  for (const PlannedFault& fault : plan_) {
    if (fault.point != point || (fault.action != delay && fault.number != arrival)) continue;
    log::write(log::Level::warn, "fault injected", {{"point", point}});
    if (fault.action == crash) (void)std::raise(SIGKILL);
    if (fault.action == delay) std::this_thread::sleep_for(Millis(fault.number));
    fails = fails || fault.action == error;
  }
  return fails;
}

}  // namespace bailiff
