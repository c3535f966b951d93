#include <future>
#include <list>

#include "adapters/adapters.hpp"
#include "messages/codecs.hpp"

namespace bailiff {
namespace {

class FunctionAdapter final : public Adapter {
 public:
  explicit FunctionAdapter(Route route) : route_(std::move(route)) {}

  void call(const Errand& errand, std::stop_token stop, Done done) const override {
    const std::lock_guard lock(mutex_);
    calls_.remove_if([](const auto& call) { return call.wait_for(0s) == std::future_status::ready; });
    try {
      calls_.push_back(std::async(std::launch::async, [this, packet = errand.grant.packet, stop, done] {
        done(outcome_of(packet, stop));
      }));
    } catch (const std::system_error&) {
      done(Failure{.blame = Blame::route,
                   .code = "cannot_start",
                   .detail = "No thread could be started for the function. Lower the route's concurrency.",
                   .is_free = true});
    }
  }

  [[nodiscard]] json::Value preview(const Packet& packet) const override {
    return read_part(to_text(packet));
  }

  void examine(Examined examined) const override { examined({true, "It is a function of this program."}); }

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
  mutable std::mutex mutex_;
  /// Each waits for its thread when it is destroyed.
  mutable std::list<std::future<void>> calls_;
};

}  // namespace

std::unique_ptr<Adapter> make_function_adapter(const Route& route) {
  return std::make_unique<FunctionAdapter>(route);
}

}  // namespace bailiff
