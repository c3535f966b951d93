#include <condition_variable>
#include <future>
#include <list>

#include "adapters/adapters.hpp"
#include "messages/codecs.hpp"

namespace bailiff {
namespace {

/// How long a call that was told to stop may keep the next one waiting.
constexpr Millis time_to_leave = 1s;
constexpr std::int64_t patience_with_stragglers = 8;

Failure no_place(const std::stop_token& stop) {
  return {.blame = stop.stop_requested() ? Blame::runtime : Blame::route,
          .code = "still_running",
          .detail =
              "Calls that were told to stop take up the judge's concurrency. Have the function watch "
              "packet.stop.",
          .is_free = true,
          .patience = patience_with_stragglers};
}

/// A call that was told to stop may run on, though the dispatcher has given its place to another.
class Places {
 public:
  explicit Places(std::int64_t count) : free_(count) {}

  /// False if it was stopped first, or none came free soon.
  bool take(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    if (!freed_.wait_for(lock, stop, time_to_leave, [this] { return free_ > 0; }) || stop.stop_requested())
      return false;
    --free_;
    return true;
  }

  void give_back() {
    const std::lock_guard lock(mutex_);
    ++free_;
    freed_.notify_all();
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any freed_;
  std::int64_t free_;
};

/// It may have cut its work short, so what it returned is worth only a flag, if it is negative.
Failure stopped(Outcome outcome) {
  auto* answer = std::get_if<Answer>(&outcome);
  return {.blame = Blame::runtime,
          .code = "stopped",
          .detail = "The function was told to stop.",
          .partial_reply =
              std::move(answer != nullptr ? answer->text : std::get<Failure>(outcome).partial_reply)};
}

bool has_ended(const std::future<void>& call) {
  return call.wait_for(0s) == std::future_status::ready;
}

class FunctionAdapter final : public Adapter {
 public:
  explicit FunctionAdapter(Route route) : route_(std::move(route)), places_(route_.concurrency) {}

  void call(const Errand& errand, std::stop_token stop, Done done) const override {
    const std::lock_guard lock(mutex_);
    calls_.remove_if(has_ended);
    try {
      calls_.push_back(std::async(std::launch::async, [this, packet = errand.grant.packet, stop, done] {
        if (!places_.take(stop)) return done(no_place(stop));
        Outcome outcome = outcome_of(packet, stop);
        if (stop.stop_requested()) outcome = stopped(std::move(outcome));
        places_.give_back();
        done(std::move(outcome));
      }));
    } catch (const std::system_error&) {
      done(Failure{.blame = Blame::route,
                   .code = "cannot_start",
                   .detail = "No thread could be started for the function. Lower the judge's concurrency.",
                   .is_free = true});
    }
  }

  [[nodiscard]] json::Value preview(const Packet& packet, const Terms& /*terms*/) const override {
    return read_part(to_text(packet));
  }

  void examine(Examined examined) const override { examined({true, "It is a function of this program."}); }

  [[nodiscard]] bool has_stragglers() const override {
    const std::lock_guard lock(mutex_);
    return !std::ranges::all_of(calls_, has_ended);
  }

  void finish() override {
    const std::lock_guard lock(mutex_);
    calls_.clear();
  }

 private:
  [[nodiscard]] Outcome outcome_of(const Packet& packet, const std::stop_token& stop) const {
    Failure failure{.code = "exception", .detail = "The function threw an exception."};
    try {
      std::string reply = route_.function(packet, stop);
      if (reply.size() <= max_reply_bytes) return Answer{.text = std::move(reply), .model = route_.model};
      reply.resize(max_reply_bytes);
      return Failure{.code = "too_large",
                     .detail = "The function returned more than 4 MiB.",
                     .partial_reply = std::move(reply)};
    } catch (const std::exception& error) {
      failure.diagnostics = error.what();
    } catch (...) {
      failure.diagnostics = "It is not a std::exception.";
    }
    return failure;
  }

  Route route_;
  mutable Places places_;
  mutable std::mutex mutex_;
  /// Each waits for its thread when it is destroyed.
  mutable std::list<std::future<void>> calls_;
};

}  // namespace

std::unique_ptr<Adapter> make_function_adapter(const Route& route) {
  return std::make_unique<FunctionAdapter>(route);
}

}  // namespace bailiff
