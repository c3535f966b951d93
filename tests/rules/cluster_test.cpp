#include "rules/routing/cluster.hpp"

#include <catch2/catch.hpp>

#include "messages/tenure.hpp"
#include "rules/attempts/node_input.hpp"
#include "rules/routing/dispatcher.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

Occupant first() {
  return {"first", "process-1", "", 4s};
}

Occupant second() {
  return {"second", "process-2", "", 1s};
}

struct SetClock final : Clock {
  [[nodiscard]] Now now() const override { return {{}, Instant(time)}; }
  Millis time{};
};

Handoff in_line(HandoffKey key) {
  Handoff handoff = submission_of(review()).handoff;
  handoff.key = key;
  return handoff;
}

/// Where each of the queued handoffs goes, such as "a/model b/model ".
std::string turns_of(rules::Dispatcher& dispatcher) {
  std::string story;
  while (const auto turn = dispatcher.next_turn({})) {
    const Route& taken = turn->routes->at(turn->route.value());
    story += taken.node + "/" + taken.name + " ";
  }
  return story;
}

}  // namespace

TEST_CASE("a standby waits a quarter longer than the occupant's tenure, whatever its own is") {
  const rules::Vigil vigil = rules::after_look(std::nullopt, {1, 7, first()}, Instant(10s));
  CHECK_FALSE(rules::may_take_helm(vigil, second(), Instant(14999ms)));
  CHECK(rules::may_take_helm(vigil, second(), Instant(15s)));
}

TEST_CASE("each confirmation starts a standby's wait again") {
  const rules::Vigil vigil = rules::after_look(std::nullopt, {1, 7, first()}, Instant(10s));
  CHECK(rules::after_look(vigil, {1, 7, first()}, Instant(14s)).since == Instant(10s));
  CHECK(rules::after_look(vigil, {1, 8, first()}, Instant(14s)).since == Instant(14s));
}

TEST_CASE("an empty seat, or a process's own, is taken at once, but not that of a namesake") {
  CHECK(rules::may_take_helm({{3, 9, std::nullopt}, {}}, first(), {}));
  CHECK(rules::may_take_helm({{3, 9, first()}, {}}, first(), {}));
  CHECK_FALSE(rules::may_take_helm({{3, 9, first()}, {}}, {"first", "process-3", "", 4s}, {}));
}

TEST_CASE("a confirmation that comes after a tenure's end does not revive it") {
  SetClock clock;
  Tenure tenure(clock, 1, Instant(3s));
  clock.time = 2999ms;
  tenure.extend(Instant(5s));
  clock.time = 4999ms;
  CHECK(tenure.holds());
  clock.time = 5s;
  tenure.extend(Instant(8s));
  CHECK_FALSE(tenure.holds());
}

TEST_CASE("routes of one name share the work by their capacities, and none spills over to another name") {
  rules::Dispatcher dispatcher({});
  dispatcher.admit_node("a", {route("model", 1), route("dear", 9)});
  dispatcher.admit_node("b", {route("model", 2)});
  for (HandoffKey key = 1; key <= 5; ++key) dispatcher.enqueue(in_line(key), true, {});
  CHECK(turns_of(dispatcher) == "a/model b/model b/model ");
}

TEST_CASE("the server's own routes come before those of its nodes") {
  rules::Dispatcher dispatcher({route("own", 1)});
  dispatcher.admit_node("a", {route("model", 1)});
  dispatcher.enqueue(in_line(1), true, {});
  CHECK(turns_of(dispatcher) == "/own ");
}

TEST_CASE("a node that is away gets no work until it is back") {
  rules::Dispatcher dispatcher({});
  dispatcher.admit_node("a", {route("model", 1)});
  dispatcher.withdraw_node("a", Presence::away);
  dispatcher.enqueue(in_line(1), true, {});
  CHECK(turns_of(dispatcher).empty());
  CHECK_FALSE(dispatcher.admit_node("a", {route("model", 1)}));
  CHECK(turns_of(dispatcher) == "a/model ");
}

TEST_CASE("nodes that come and go under new names do not make the table of routes grow") {
  rules::Routes routes;
  for (int number = 0; number < 100; ++number) {
    rules::admit_node(routes, std::to_string(number), {route("model")});
    rules::withdraw_node(routes, std::to_string(number), Presence::gone);
  }
  CHECK(routes.size() == 1);
  routes.front().running = 1;
  rules::admit_node(routes, "next", {route("model")});
  CHECK(routes.size() == 2);
}

TEST_CASE("a node may offer only routes that a config could give") {
  const auto is_refused = [](const std::function<void(Route&)>& alter) {
    Route offered = route("model");
    alter(offered);
    return rules::flaw_in_offer({route("sound"), offered}).has_value();
  };
  CHECK_FALSE(is_refused([](Route&) {}));
  CHECK(is_refused([](Route& one) { one.requests_per_minute = 0; }));
  CHECK(is_refused([](Route& one) { one.price = Price{.per_call = -1}; }));
  CHECK(is_refused([](Route& one) { one.name = std::string(401, 'a'); }));
  CHECK(is_refused([](Route& one) { one.model = "\xFF"; }));
  CHECK(is_refused([](Route& one) { one.kind = RouteKind::human; }));
  CHECK(rules::flaw_in_offer(std::vector(101, route("model"))));
}

TEST_CASE("a node's report keeps its reply, and loses the labels that could not be stored") {
  const auto answer = std::get<Answer>(
      rules::made_storable(Answer{.text = "\xFF reject", .provider = "local", .model = "\xFF", .usage = 7}));
  CHECK(answer.text == "\xFF reject");
  CHECK(answer.provider == "local");
  CHECK_FALSE(answer.model);
  CHECK(answer.usage.is_null());
  const auto failure =
      std::get<Failure>(rules::made_storable(Failure{.code = "Users' text", .retry_after = -1s}));
  CHECK(failure.code == "node_error");
  CHECK(failure.retry_after == 0ms);
  CHECK(std::get<Failure>(rules::made_storable(Failure{.code = "timeout"})).code == "timeout");
}

}  // namespace bailiff::test
