#include "sim/cast/programs.hpp"

#include <csignal>

#include "json/parse.hpp"
#include "platform/ensure.hpp"

namespace bailiff::sim {
namespace {

constexpr Span time_to_die{0ms, 50ms};

}  // namespace

struct Programs::Child {
  std::uint64_t number;
  Script script;
  std::optional<std::stop_callback<std::function<void()>>> on_stop;
};

bool Programs::is_running(std::string_view task) const {
  return std::ranges::any_of(running_, [&](const auto& child) { return child.second->script.task == task; });
}

void Programs::start(Script script, const std::stop_token& stop) {
  const auto child = std::make_shared<Child>(++started_, std::move(script));
  running_.emplace(child->number, child);
  const Script& given = child->script;
  if (given.takes) end_after(*given.takes, child, [](const Script& own) { own.finish(); });
  end_after(given.timeout, child, [](const Script& own) { own.break_off(true); });
  child->on_stop.emplace(stop, [this, weak = std::weak_ptr(child)] {
    end_after(world_.dice.within(time_to_die), weak, [](const Script& own) { own.break_off(false); });
  });
}

// The agenda outlives the server's process, so it must not keep a child, which holds a handle to an actor.
void Programs::end_after(Millis delay, const std::weak_ptr<Child>& child,
                         std::function<void(const Script&)> end) {
  world_.agenda.after(delay, [this, child, end = std::move(end)] {
    const auto alive = child.lock();
    if (alive && running_.erase(alive->number) > 0) end(alive->script);
  });
}

void Receivers::run(ProcessSpec spec, std::stop_token stop, Processes::Done done) {
  if (spec.command.at(0) == notices_name) {
    if (world_.strikes(FaultKind::consumer_down, notices_name) != nullptr)
      return done({.end = ProcessEnd::not_started, .status = EAGAIN});
    const json::Value notice = json::literal(spec.input);
    world_.note(notices_name, "", json::string_at(notice, "summary"));
    world_.history.notices.push_back({notice, world_.now()});
    return done({});
  }
  const ConsumerPlan& plan = *std::ranges::find(world_.scenario.consumers, spec.command.at(0),
                                                [](const ConsumerPlan& one) { return one.consumer.name; });
  const json::Value receipt = json::literal(spec.input);
  const auto strikes = [this, &plan, id = json::string_at(receipt, "receipt_id")](FaultKind kind,
                                                                                  const char* story) {
    if (world_.strikes(kind, plan.consumer.name) == nullptr) return false;
    world_.note(plan.consumer.name, id, story, Tone::fault);
    return true;
  };
  if (strikes(FaultKind::consumer_down, "cannot be reached"))
    return done({.end = ProcessEnd::not_started, .status = EAGAIN});

  const auto finish = [this, &plan, receipt, strikes, done] {
    const ProcessResult death{.end = ProcessEnd::signalled, .status = SIGKILL};
    if (strikes(FaultKind::consumer_dies, "dies before its effect")) return done(death);
    apply_effect(world_, plan.consumer.name, receipt, plan.consumer.idempotent);
    done(strikes(FaultKind::consumer_dies_late, "dies before it can confirm that") ? death : ProcessResult());
  };
  start({json::string_at(receipt, "receipt_id"), world_.dice.within(plan.takes), spec.timeout, finish,
         [done](bool timed_out) { done({.end = timed_out ? ProcessEnd::timed_out : ProcessEnd::stopped}); }},
        stop);
}

void Receivers::send(HttpRequest /*request*/, std::stop_token /*stop*/, Http::Done /*done*/) {
  broken_invariant("simulated consumers are commands");
}

void apply_effect(World& world, const std::string& consumer, const json::Value& receipt, bool is_idempotent) {
  const std::string id = json::string_at(receipt, "receipt_id");
  const bool is_repeat = !world.applied.insert(id).second;
  world.history.effects.push_back(
      {consumer, id,
       json::optional_string_at(receipt, "handoff_id").value_or(json::string_at(receipt, "event_id")),
       is_idempotent});
  if (is_repeat && is_idempotent) {
    world.note(consumer, id, "knows the receipt's id, and does not apply its effect again");
  } else {
    world.note(consumer, id, is_repeat ? "applies its effect a second time" : "applies its effect",
               is_repeat ? Tone::bad : Tone::good);
  }
}

}  // namespace bailiff::sim
