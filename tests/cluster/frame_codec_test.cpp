#include "cluster/frame_codec.hpp"

#include <catch2/catch.hpp>

#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

using namespace std::string_literals;

template <class Kind>
Kind crossed(const Kind& frame) {
  return std::get<Kind>(cluster::decode(cluster::encode(frame)).value());
}

frame::Forward forwarded() {
  return {7,
          "submit",
          literal(R"({"big": 9007199254740993, "text": "\u0000第"})"),
          {"desk", {Scope::work}, {"publish"}, {.resource_prefix = "book/"}, "http"}};
}

}  // namespace

TEST_CASE("a forwarded call keeps its body, and its caller's limits") {
  const frame::Forward call = crossed(forwarded());
  CHECK(json::write(call.body) == json::write(forwarded().body));
  CHECK(call.caller.scopes == std::set{Scope::work});
  CHECK(call.caller.grants == std::vector{"publish"s});
  CHECK(call.caller.limits.resource_prefix == "book/");
}

TEST_CASE("a reply crosses as it came, though it is not text") {
  const std::string bytes = "\xff\0 reject"s;
  CHECK(std::get<Answer>(crossed(frame::Report{"a", Answer{.text = bytes}}).outcome).text == bytes);
  const auto failure = std::get<Failure>(
      crossed(frame::Report{"a", Failure{.blame = Blame::route, .partial_reply = bytes}}).outcome);
  CHECK(failure.partial_reply == bytes);
  CHECK(failure.blame == Blame::route);
}

TEST_CASE("a node announces what its routes can do, and not how they are reached") {
  Route own = route("model", 3);
  own.command = {"review", "--key", "canary"};
  own.url = "https://canary.example";
  own.secret_env = "canary";
  const frame::Join join{"process", {own}};
  CHECK_FALSE(contains(cluster::encode(join), "canary"));
  CHECK(crossed(join).routes.at(0).concurrency == 3);
}

TEST_CASE("a frame that is cut short, or has more behind it, is refused") {
  const std::string whole = cluster::encode(forwarded());
  for (std::size_t size = 0; size < whole.size(); ++size) CHECK_FALSE(cluster::decode(whole.substr(0, size)));
  CHECK_FALSE(cluster::decode(whole + "x"));
}

TEST_CASE("a frame with any one byte changed is refused, or read as a frame that can be sent on") {
  const std::string whole = cluster::encode(frame::Join{"process", {route("model")}, {"attempt"}});
  std::size_t refused = 0;
  for (std::size_t place = 0; place < whole.size(); ++place) {
    for (const char byte : {'\x00', '\x7f', '\xff'}) {
      std::string changed = whole;
      changed[place] = byte;
      const auto frame = cluster::decode(changed);
      refused += frame ? 0 : 1;
      if (frame) CHECK(cluster::decode(cluster::encode(*frame)));
    }
  }
  CHECK(refused > whole.size());
}

}  // namespace bailiff::test
