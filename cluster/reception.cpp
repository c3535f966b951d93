#include "cluster/reception.hpp"

#include <fmt/core.h>

#include "rules/routing/cluster.hpp"

namespace bailiff::cluster {

Reception::Reception(api::Api& api, Executor& executor, const Role& role, std::string own_name)
    : api_(api), executor_(executor), role_(role), own_name_(std::move(own_name)) {
  // Any other call that is being handled was made before the revocation, and may have taken effect.
  api.on_revoked.emplace_back([this](const std::string& name) {
    hang_up([&](const Standby& standby, std::int64_t number, const Open& open) {
      if (open.caller != name || !open.is_waiting) return false;
      const api::Response refused = api::refusal(api::unauthenticated());
      standby.wire->send(frame::Answered{number, refused.status, refused.body});
      return true;
    });
  });
}

void Reception::receive(WireNews news) {
  const std::shared_ptr<Wire> wire = news.wire;
  if (news.frame && !role_.epoch()) {
    wire->send(refusal());
    return wire->close();
  }
  if (wire->peer().kind == MemberKind::node) return api_.services().plane.send(std::move(news));
  if (!news.frame) return dismiss([&](const Standby& standby) { return standby.wire == wire; });
  if (std::holds_alternative<frame::StandBy>(*news.frame)) return admit(wire);
  std::unique_lock lock(mutex_);
  Standby* standby = find(wire);
  if (standby == nullptr) return wire->close();
  standby->heard_at = api_.services().clock.now().steady;
  lock.unlock();
  if (std::holds_alternative<frame::Ping>(*news.frame)) return wire->send(frame::Ping{});
  executor_.post([this, wire, frame = std::move(*news.frame)]() mutable { serve(wire, std::move(frame)); });
}

frame::Refusal Reception::refusal() const {
  const auto other = role_.other();
  if (!other) return {fmt::format("Server {} is not active, and knows of none that is.", own_name_)};
  return {fmt::format("Server {} stands by for {}.", own_name_, other->name), other->address};
}

void Reception::admit(const std::shared_ptr<Wire>& wire) {
  const Instant now = api_.services().clock.now().steady;
  dismiss([&](const Standby& standby) { return now - standby.heard_at >= rules::longest_silence; });
  const std::lock_guard lock(mutex_);
  if (is_closed_) return wire->close();
  standbys_.push_back({wire, now});
  wire->send(frame::Welcome{own_name_});
}

void Reception::serve(const std::shared_ptr<Wire>& wire, Frame frame) {
  if (auto* forward = std::get_if<frame::Forward>(&frame)) return call(wire, std::move(*forward));
  if (const auto* identify = std::get_if<frame::Identify>(&frame)) {
    return api_.authenticate(
        identify->secret, executor_, [wire, number = identify->number](Expected<Caller> caller) {
          wire->send(caller ? frame::Answered{.number = number, .caller = std::move(*caller)}
                            : frame::Answered{.number = number, .body = to_json(caller.error())});
        });
  }
  if (const auto* probe = std::get_if<frame::Probe>(&frame)) {
    return api_.probe(executor_, [wire, number = probe->number](api::Response response) {
      wire->send(frame::Answered{number, response.status, std::move(response.body)});
    });
  }
  const auto* gone = std::get_if<frame::HungUp>(&frame);
  if (gone == nullptr) return wire->close();
  hang_up([&](const Standby& standby, std::int64_t number, const Open&) {
    return standby.wire == wire && number == gone->number;
  });
}

void Reception::call(const std::shared_ptr<Wire>& wire, frame::Forward request) {
  const Open open{request.caller.name, json::integer_at(request.body, "wait_ms") > 0,
                  std::make_shared<std::atomic<bool>>(false)};
  std::unique_lock lock(mutex_);
  Standby* standby = find(wire);
  if (standby == nullptr) return;
  standby->calls.emplace(request.number, open);
  lock.unlock();
  api_.call({std::move(request.operation), std::move(request.body), std::move(request.caller), open.hang_up},
            executor_, [this, wire, number = request.number](api::Response response) {
              answer(wire, number, std::move(response));
            });
}

void Reception::answer(const std::shared_ptr<Wire>& wire, std::int64_t number, api::Response response) {
  if (const std::lock_guard lock(mutex_); Standby* standby = find(wire)) standby->calls.erase(number);
  wire->send(frame::Answered{number, response.status, std::move(response.body)});
}

void Reception::hang_up(const std::function<bool(const Standby&, std::int64_t, const Open&)>& is_meant) {
  bool was_any_waiting = false;
  std::unique_lock lock(mutex_);
  for (const Standby& standby : standbys_) {
    for (const auto& [number, open] : standby.calls) {
      if (!is_meant(standby, number, open)) continue;
      *open.hang_up = true;
      was_any_waiting = was_any_waiting || open.is_waiting;
    }
  }
  lock.unlock();
  if (was_any_waiting) api_.services().plane.send(EndWaits{.only_abandoned = true});
}

void Reception::dismiss(const std::function<bool(const Standby&)>& is_meant) {
  hang_up([&](const Standby& standby, std::int64_t, const Open&) { return is_meant(standby); });
  const std::lock_guard lock(mutex_);
  std::erase_if(standbys_,
                [&](const Standby& standby) { return is_meant(standby) && (standby.wire->close(), true); });
}

void Reception::close() {
  if (const std::lock_guard lock(mutex_); std::exchange(is_closed_, true)) return;
  dismiss([](const Standby&) { return true; });
}

std::vector<Member> Reception::standbys() const {
  const Instant now = api_.services().clock.now().steady;
  const std::lock_guard lock(mutex_);
  std::vector<Member> heard;
  for (const Standby& standby : standbys_) {
    if (now - standby.heard_at < rules::longest_silence) heard.push_back(standby.wire->peer());
  }
  return heard;
}

Reception::Standby* Reception::find(const std::shared_ptr<Wire>& wire) {
  const auto found = std::ranges::find(standbys_, wire, &Standby::wire);
  return found != standbys_.end() ? &*found : nullptr;
}

}  // namespace bailiff::cluster
