#include "cluster/membership.hpp"

#include "cluster/actors.hpp"
#include "cluster/reception.hpp"
#include "messages/actors/actor.hpp"

namespace bailiff::cluster {
namespace {

api::Response response_in(Expected<frame::Answered> answer) {
  return answer ? api::Response{static_cast<int>(answer->status), std::move(answer->body)}
                : api::refusal(answer.error());
}

Problem problem_in(const json::Value& body) {
  return {named<Code>(json::string_at(body, "code")).value_or(Code::store_unavailable),
          json::string_at(body, "detail")};
}

}  // namespace

struct Membership::Parts {
  void pass(decltype(Pass::request) request, Responder<frame::Answered>::Callback then,
            HangUp hang_up = nullptr) const {
    tell(deputy, Pass{std::move(request), Responder<frame::Answered>(std::move(then), std::move(hang_up))});
  }

  Candidacy candidacy;
  Role role{candidacy.helm != nullptr};
  DeputyHandle deputy;
  std::optional<Reception> reception;
};

Membership::Membership(caf::actor_system& system, const caf::actor& root, Candidacy candidacy,
                       Dialler* dialler)
    : parts_(new Parts{std::move(candidacy)}) {
  if (parts_->candidacy.helm == nullptr) return;
  parts_->deputy = spawn_deputy(system, parts_->candidacy.clock, dialler);
  spawn_steward(system, parts_->candidacy, parts_->role, caf::actor_cast<RootHandle>(root), parts_->deputy);
}

Membership::~Membership() = default;

void Membership::open(api::Api& api, Executor& executor) {
  parts_->reception.emplace(api, executor, parts_->role, parts_->candidacy.self.name);
}

void Membership::receive(WireNews news) {
  parts_->reception.value().receive(std::move(news));
}

std::optional<Occupant> Membership::other() const {
  return parts_->role.other();
}

std::optional<std::int64_t> Membership::epoch() const {
  return parts_->role.epoch();
}

void Membership::forward(api::Request request, std::function<void(api::Response)> respond) {
  parts_->pass(
      frame::Forward{0, std::move(request.operation), std::move(request.body), std::move(request.caller)},
      [respond = std::move(respond)](Expected<frame::Answered> answer) {
        respond(response_in(std::move(answer)));
      },
      std::move(request.hang_up));
}

void Membership::identify(std::string secret, std::function<void(Expected<Caller>)> then) {
  parts_->pass(frame::Identify{0, std::move(secret)},
               [then = std::move(then)](Expected<frame::Answered> answer) {
                 if (!answer) return then(answer.error());
                 const std::optional<Caller>& caller = answer->caller;
                 then(caller ? Expected<Caller>(*caller) : problem_in(answer->body));
               });
}

void Membership::probe(std::function<void(api::Response)> respond) {
  parts_->pass(frame::Probe{}, [respond = std::move(respond)](Expected<frame::Answered> answer) {
    respond(response_in(std::move(answer)));
  });
}

void Membership::end_waits(EndWaits request) {
  tell(parts_->deputy, request);
  if (!request.only_abandoned && parts_->reception) parts_->reception->close();
}

json::Array Membership::servers() const {
  const auto view = [](const std::string& name, std::string_view state, const std::string& address) {
    return json::Object{{"name", name},
                        {"state", state},
                        {"address", address.empty() ? json::Value() : json::Value(address)}};
  };
  json::Array all;
  all.emplace_back(view(parts_->candidacy.self.name, "active", parts_->candidacy.self.address));
  if (!parts_->reception) return all;
  for (const Member& standby : parts_->reception->standbys())
    all.emplace_back(view(standby.name, "standby", standby.address));
  return all;
}

}  // namespace bailiff::cluster
