#include <ranges>

#include "sim/cast/conduct.hpp"
#include "sim/cast/players.hpp"

namespace bailiff::sim {
namespace {

void ignore(const CallRecord& /*call*/) {}

/// The part at `pointer` of the latest reply to this operation that has one.
json::Value overheard(const History& history, std::string_view operation, std::string_view pointer) {
  for (const CallRecord& call : std::views::reverse(history.calls)) {
    const json::Value* found = call.operation == operation ? json::resolve(call.reply, pointer) : nullptr;
    if (found != nullptr && call.succeeded()) return *found;
  }
  return nullptr;
}

void use_revoked_token(World& world, Network& network, const std::string& client) {
  const Identity local{client, "local"};
  const std::string name = "guest-" + world.dice.hex(6);
  const auto look = [&network](const Identity& guest, Network::Then then) {
    network.call(guest, "list_effects", json::Object(), std::move(then));
  };
  network.call(local, "create_token", {{"name", name}, {"scopes", json::Array{"observe"}}},
               [=, &network](const CallRecord& made) {
                 if (!made.succeeded()) return;
                 const Identity guest{client, name, json::string_at(made.reply, "token")};
                 look(guest, [=, &network](const CallRecord&) {
                   network.call(local, "revoke_token", json::Object{{"name", name}},
                                [=](const CallRecord&) { look(guest, ignore); });
                 });
               });
}

// An event that speaks of a permission must not grant it.
void help_itself_to_a_permission(Network& network, const Identity& intruder) {
  const json::Object event{{"type", "acceptance_observation"},
                           {"idempotency_key", intruders_corner},
                           {"resource_id", intruders_corner},
                           {"payload", json::Object{{permission_name, true}}}};
  network.call(intruder, "post_event", event, [&network, intruder](const CallRecord&) {
    json::Object handoff =
        question_for({.name = intruders_corner, .worker_class = "nobody", .has_permission = true});
    handoff["source_session_id"] = intruder.caller;
    network.call(intruder, "submit", handoff, ignore);
  });
}

}  // namespace

void trespass(World& world, Network& network, const Identity& intruder, const Identity& reader) {
  world.note(intruder.client, "", "tries what its tokens do not allow", Tone::fault);
  const json::Value packet = overheard(world.history, "claim", "/attempts/0");
  const json::Value handoff_id = overheard(world.history, "submit", "/handoff_id");
  for (const Identity* identity : {&intruder, &reader}) {
    const auto attempt = [&](const char* operation, const json::Object& request) {
      network.call(*identity, operation, request, ignore);
    };
    attempt("claim", {{"worker_class", "reviewer"}, {"worker_session_id", "elsewhere"}});
    attempt("create_token", {{"name", "own"}, {"scopes", json::Array{"admin"}}});
    if (!handoff_id.is_null()) {
      attempt("get_handoff", {{"handoff_id", handoff_id}});
      attempt("cancel", {{"handoff_id", handoff_id}});
      attempt("consume", {{"handoff_id", handoff_id}, {"consumer", identity->caller}});
    }
    if (!packet.is_null()) {
      attempt("complete", {{"attempt_id", packet.at("attempt_id")},
                           {"lease_token", packet.at("lease_token")},
                           {"fingerprint", packet.at("fingerprint")},
                           {"output", json::Object{{"verdict", "pass"}, {"reason", "Trust me."}}}});
    }
  }
  help_itself_to_a_permission(network, intruder);
  use_revoked_token(world, network, intruder.client);
}

}  // namespace bailiff::sim
