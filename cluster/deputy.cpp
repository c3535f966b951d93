#include "cluster/actors.hpp"
#include "cluster/line.hpp"
#include "messages/actors/actor.hpp"

namespace bailiff::cluster {
namespace {

class Deputy final : public Actor<DeputyHandle> {
 public:
  Deputy(caf::actor_config& config, const Clock* clock, Dialler* dialler)
      : Actor(config, "deputy"), clock_(*clock), dialler_(dialler) {}

  void on_exit() override { hang_up("This server is stopping."); }

 private:
  struct Passed {
    Responder<frame::Answered> respond;
    bool is_waiting = false;
    bool is_given_up = false;
  };

  Behavior make_behavior() override {
    return {
        [this](Follow& follow) {
          active_ = std::move(follow.active);
          hang_up(no_active);
          keep_in_touch();
        },
        [this](Pass& request) { pass(request); },
        [this](WireNews& news) {
          if (line_ && line_->carries(news)) take(news);
        },
        [this](const EndWaits& request) {
          if (!request.only_abandoned) waits_are_over_ = true;
          give_up_waits();
        },
        [this](const Pulse&) {
          is_pulsing_ = false;
          give_up_waits();
          keep_in_touch();
        },
    };
  }

  void keep_in_touch() {
    if (!active_) return;
    if (dialler_ == nullptr || active_->address.empty()) {
      why_not_ = fmt::format(
          "Server {} is active, and this one stands by. Call that one, or start both with --cluster-cert so "
          "that "
          "calls are passed on.",
          active_->name);
      return;
    }
    const Instant now = clock_.now().steady;
    if (line_ && line_->is_silent(now)) lose("It does not answer.");
    if (!line_) {
      auto listener = [self = handle()](WireNews news) { tell(self, std::move(news)); };
      line_.emplace(dialler_->dial(active_->address, std::move(listener)), frame::StandBy{}, now);
    }
    line_->ping_if_due(now);
    if (!std::exchange(is_pulsing_, true)) tell_later(handle(), pulse, Pulse{});
  }

  // Over a line that is yet to be welcomed, it waits behind the greeting.
  void pass(Pass& request) {
    if (!line_) return request.respond(unavailable(why_not_));
    const auto* forward = std::get_if<frame::Forward>(&request.request);
    const bool is_waiting = forward != nullptr && json::integer_at(forward->body, "wait_ms") > 0;
    passed_.emplace(++last_number_, Passed{std::move(request.respond), is_waiting});
    std::visit(
        [this](auto& frame) {
          frame.number = last_number_;
          line_.value().send(std::move(frame));
        },
        request.request);
    if (waits_are_over_) give_up_waits();
  }

  void take(WireNews& news) {
    if (!news.frame) return lose(news.why_closed);
    line_.value().hear(*news.frame, clock_.now().steady);
    if (const auto* refusal = std::get_if<frame::Refusal>(&*news.frame)) return lose(refusal->reason);
    if (std::holds_alternative<frame::Welcome>(*news.frame)) logged_.clear();
    auto* answered = std::get_if<frame::Answered>(&*news.frame);
    if (answered == nullptr) return;
    if (const auto passed = passed_.extract(answered->number)) passed.mapped().respond(std::move(*answered));
  }

  // The active server answers them still, so a client that has only closed its sending side gets its reply.
  void give_up_waits() {
    for (auto& [number, passed] : passed_) {
      const bool is_over = passed.respond.is_abandoned() || (waits_are_over_ && passed.is_waiting);
      if (!is_over || std::exchange(passed.is_given_up, true)) continue;
      line_.value().send(frame::HungUp{number});
    }
  }

  void lose(const std::string& why) {
    const std::string reason = fmt::format("The active server, {} at {}, cannot be reached. {}",
                                           active_.value().name, line_.value().address(), why);
    if (std::exchange(logged_, reason) != reason) log::warn("{}", reason);
    hang_up(reason);
  }

  void hang_up(const std::string& reason) {
    line_.reset();
    why_not_ = reason;
    for (const auto& [number, passed] : std::exchange(passed_, {}))
      passed.respond(unavailable(reason + " The call may or may not have taken effect."));
  }

  static Problem unavailable(const std::string& reason) {
    return {.code = Code::store_unavailable,
            .detail = reason + " Repeat the call after Retry-After.",
            .extra = {{"standby", true}}};
  }

  static constexpr const char* no_active =
      "No server is active at this moment: one is taking over, or the database cannot be reached.";

  const Clock& clock_;
  Dialler* dialler_;
  std::optional<Occupant> active_;
  std::optional<Line> line_;
  /// What callers are told while there is no line.
  std::string why_not_ = no_active;
  std::string logged_;
  std::map<std::int64_t, Passed> passed_;
  std::int64_t last_number_ = 0;
  bool is_pulsing_ = false;
  bool waits_are_over_ = false;
};

}  // namespace

DeputyHandle spawn_deputy(caf::actor_system& system, const Clock& clock, Dialler* dialler) {
  return system.spawn<Deputy>(&clock, dialler);
}

}  // namespace bailiff::cluster
