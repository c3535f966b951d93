#include "runtime/links/client.hpp"

namespace bailiff {
namespace {

constexpr Millis pause_after_refusal = 200ms;
constexpr Millis usual_patience = 4s;
constexpr Millis patience_with_takeover = 60s;

}  // namespace

void Client::send(std::string_view operation, json::Value body, Callback then) {
  pending_.emplace(++last_id_, Pending{api::find_operation(operation), std::move(body), std::move(then)});
  queued_.insert(last_id_);
}

api::Response Client::call(std::string_view operation, json::Value body) {
  const auto answer = std::make_shared<std::optional<api::Response>>();
  send(operation, std::move(body), [answer](api::Response response) { *answer = std::move(response); });
  while (!*answer) step();
  return std::move(**answer);
}

json::Object Client::keyed(std::string_view operation, json::Object body) {
  if (api::find_operation(operation)->access == api::Access::write)
    body.emplace("request_key", random_.hex(32));
  return body;
}

void Client::finish() {
  while (!pending_.empty()) step();
}

void Client::step() {
  tick_();
  const bool is_crowded = pending_.size() > 1;
  while (!queued_.empty() && link_->has_room() && std::chrono::steady_clock::now() >= not_before_) {
    const std::int64_t id = queued_.extract(queued_.begin()).value();
    link_->send(id, *pending_.at(id).operation, pending_.at(id).body, is_crowded);
  }
  for (Link::Arrival& arrival : link_->receive()) take(std::move(arrival));
}

void Client::take(Link::Arrival arrival) {
  const auto call = pending_.find(arrival.id);
  if (call == pending_.end()) return;
  if (arrival.response) {
    const int status = arrival.response->status;
    const bool may_pass =
        status == http_status(Code::store_unavailable) || status == http_status(Code::overloaded);
    Pending& pending = call->second;
    pending.awaits_takeover =
        pending.awaits_takeover || json::member(arrival.response->body, "standby") == true;
    const Millis patience =
        patience_.value_or(pending.awaits_takeover ? patience_with_takeover : usual_patience);
    if (!may_pass || ++pending.refusals > patience / pause_after_refusal)
      return pending_.extract(call).mapped().then(std::move(*arrival.response));
    not_before_ = std::chrono::steady_clock::now() + pause_after_refusal;
  }
  queued_.insert(arrival.id);
}

}  // namespace bailiff
