#include "sim/world/machine.hpp"

#include <fmt/core.h>

namespace bailiff::sim {
namespace {

/// As a service manager would wait.
constexpr Millis pause_before_start = 1s;

}  // namespace

void SlowThread::post(std::function<void()> job) {
  queue_.post(std::move(job));
  if (queue_.jobs.size() == 1) start_next();
}

void SlowThread::finish_one() {
  queue_.run_one();
  start_next();
}

void SlowThread::start_next() {
  done_at_ = queue_.jobs.empty() ? Millis::max() : world_.now() + takes_();
}

Now Machine::now() const {
  return {first_day + world_.now() + wall_shift_, Instant(1h + world_.now() - booted_at_)};
}

void Machine::boot() {
  if (state_ != State::down) return;
  state_ = State::up;
  booted_at_ = world_.now();
  asleep_until_ = Millis::min();
  try {
    workings_ = start_process();
  } catch (const StoreError& error) {
    if (is_dead()) return;
    if (error.fault() != StoreFault::unavailable) world_.mishaps.push_back(error.problem().detail);
    note(fmt::format("cannot start: {}", error.what()), Tone::bad);
    return crash(false, pause_before_start);
  }
  if (is_dead()) return;
  take_stock();
  if (outage_ == nullptr) return;
  std::exchange(outage_, nullptr)->until = world_.now();
  note("is up again", Tone::plain);
}

// This may be called from deep inside an actor or SQLite, so the process is only cut off here.
void Machine::crash(bool loses_power, Millis downtime) {
  isolate(loses_power);
  if (!is_alive()) return;
  state_ = State::dead;
  downtime_ = downtime;
  world_.agenda.after(0ms, [this] { bury(); });
}

void Machine::bury() {
  if (!is_dead()) return;
  workings_ = {};
  drop_process();
  state_ = State::down;
  world_.agenda.after(downtime_, [this] { boot(); });
}

void Machine::switch_off() {
  outage_ = nullptr;
  isolate(true);
  state_ = State::dead;
  workings_ = {};
  drop_process();
  state_ = State::down;
}

bool Machine::kill(const Fault& fault, bool loses_power) {
  if (!is_alive() && !loses_power) return false;
  note_outage((loses_power ? "loses power" : "is killed") + moment_of(fault));
  crash(loses_power, fault.lasts);
  return true;
}

bool Machine::stop(const Fault& fault) {
  if (!is_up() || workings_.actors == nullptr) return false;
  note_outage("is asked to stop" + moment_of(fault));
  state_ = State::stopping;
  downtime_ = fault.lasts;
  begin_stop();
  return true;
}

bool Machine::freeze(const Fault& fault) {
  if (!is_alive()) return false;
  asleep_until_ = std::max(asleep_until_, world_.now() + fault.lasts);
  note("sleeps for " + spoken(fault.lasts) + moment_of(fault)).until = asleep_until_;
  return true;
}

void Machine::shift_clock(Millis by) {
  wall_shift_ += by;
  note(fmt::format("has its clock set {} by {}", by < 0ms ? "back" : "forward", spoken(abs(by))));
}

bool Machine::has_actor(const std::string& role) const {
  return is_alive() && workings_.actors != nullptr && !workings_.actors->living(role).empty();
}

bool Machine::kill_actor(const std::string& role) {
  if (!has_actor(role)) return false;
  const auto living = workings_.actors->living(role);
  const auto& [id, its_role] = world_.dice.pick(living);
  ++world_.tally.cases[its_role + "_actor_killed"];
  note(fmt::format("has its {} actor killed", its_role));
  workings_.actors->kill(id);
  return true;
}

std::size_t Machine::runnable() const {
  if (!is_running()) return 0;
  const auto is_done = [this](const SlowThread* thread) { return thread->done_at() <= world_.now(); };
  return workings_.actors->runnable() + (workings_.edge->jobs.empty() ? 0 : 1) +
         std::ranges::count_if(workings_.threads, is_done);
}

std::uint64_t Machine::run(std::size_t choice) {
  SteppedActors& actors = *workings_.actors;
  if (choice >= actors.runnable()) {
    const std::uint64_t which = run_thread(choice - actors.runnable());
    take_stock();
    return which;
  }
  const std::uint64_t id = actors.id_at(choice);
  if (dies_before_step() || !is_running()) return id;
  if (const auto role = actors.run(choice))
    world_.mishaps.push_back(
        fmt::format("An exception ended the {} actor. --log-level error shows it.", *role));

  if (state_ == State::stopping && actors.all_have_ended()) {
    // The disk stays within reach, so the store is closed in good order.
    state_ = State::dead;
    bury();
  } else if (is_up() && actors.root_has_ended()) {
    outage_ = nullptr;
    world_.history.has_lost_a_root = true;
    note_outage("exits, as its root supervisor has died", Tone::bad);
    crash(false, pause_before_start);
  }
  return id;
}

std::uint64_t Machine::run_thread(std::size_t choice) {
  if (!workings_.edge->jobs.empty() && choice-- == 0) return workings_.edge->run_one(), 0;
  std::size_t place = 0;
  while (workings_.threads.at(place)->done_at() > world_.now() || choice-- > 0) ++place;
  finish_job(*workings_.threads[place]);
  return place + 1;
}

Millis Machine::next_time() const {
  if (!is_alive()) return Millis::max();
  if (is_asleep()) return asleep_until_;
  const auto timer = workings_.actors->next_timer();
  Millis next = timer ? world_.now() + (*timer - now().steady) : Millis::max();
  for (const SlowThread* thread : workings_.threads) next = std::min(next, thread->done_at());
  return next;
}

void Machine::catch_up() {
  if (is_running()) workings_.actors->set_time(now().steady);
}

Note& Machine::note(std::string text, Tone tone) {
  return world_.note(name_, "", std::move(text), tone);
}

void Machine::note_outage(std::string how, Tone tone) {
  Note& noted = note(std::move(how), tone);
  if (outage_ == nullptr) outage_ = &noted;
}

std::string Machine::moment_of(const Fault& fault) {
  return fault.point.empty() ? "" : " at " + fault.point;
}

}  // namespace bailiff::sim
