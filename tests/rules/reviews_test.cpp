#include <catch2/catch.hpp>

#include "rules/reviews/digest.hpp"
#include "rules/reviews/holds.hpp"

namespace bailiff::rules {
namespace {

constexpr Instant start = Instant() + 1h;

using Names = std::vector<std::string>;

TEST_CASE("a hold ends unless it is renewed", "[reviews]") {
  Holds holds;
  REQUIRE(holds.take({"a"}, "first", false, start));
  CHECK(holds.take({"a"}, "first", false, start + 60s));
  CHECK_FALSE(holds.take({"a"}, "second", false, start + 149s));
  CHECK(holds.take({"a"}, "second", false, start + 150s));
  CHECK_FALSE(holds.take({"a"}, "first", false, start + 151s));
}

TEST_CASE("a person holds one seat of a panel, and takes over only if none is free", "[reviews]") {
  Holds holds;
  REQUIRE(holds.take({"b", "a"}, "first", false, start));
  REQUIRE(holds.take({"a", "b"}, "first", false, start));
  CHECK(holds.holders({"a", "b"}, start) == Names{"", "first"});
  REQUIRE(holds.take({"b", "a"}, "second", true, start));
  CHECK(holds.holders({"a", "b"}, start) == Names{"second", "first"});
}

TEST_CASE("a seat whose answer is on its way is neither let go nor taken over first", "[reviews]") {
  Holds holds;
  REQUIRE(holds.take_to_answer({"a", "b"}, "first", start) == "a");
  holds.release({"a", "b"}, "first", start);
  REQUIRE(holds.take({"a", "b"}, "second", false, start));
  CHECK(holds.take_to_answer({"a", "b"}, "third", start) == "b");
  CHECK(holds.holders({"a"}, start + 10s) == Names{""});
}

/// Runs a digest in virtual time, as its actor would.
struct Office {
  Digest digest{{.route = "people"}};
  Digest::Waiting waiting;
  Instant now = start;
  bool is_reachable = true;
  /// The seconds since the start, and how many were new, of those that were sent.
  std::vector<std::pair<std::int64_t, std::int64_t>> sent;

  void add(const std::string& attempt, const std::string& review) {
    waiting.emplace(attempt, review);
    digest.stir(now);
  }

  void pass(Millis time) {
    const Instant end = now + time;
    while (digest.next_look().value_or(Instant::max()) <= end) {
      now = digest.next_look().value();
      digest.begin_look();
      if (const auto notice = digest.end_look(waiting, now)) {
        sent.emplace_back((now - start) / 1s, json::integer_at(*notice, "new"));
        digest.note_sent(is_reachable, now);
      }
    }
    now = end;
  }
};

using Sent = decltype(Office::sent);

TEST_CASE("a book that arrives over some seconds makes one notice", "[reviews]") {
  Office office;
  for (int chapter = 0; chapter < 20; ++chapter) {
    for (const char* seat : {"a", "b"}) office.add(seat + std::to_string(chapter), std::to_string(chapter));
    office.pass(1s);
  }
  office.pass(24h);
  CHECK(office.sent == Sent{{24, 20}});
  CHECK_FALSE(office.digest.next_look());
}

TEST_CASE("reviews that never stop coming are told of after a minute, and then once in ten", "[reviews]") {
  Office office;
  for (int second = 0; second < 900; ++second) {
    office.add(std::to_string(second), std::to_string(second));
    office.pass(1s);
  }
  CHECK(office.sent == Sent{{63, 63}, {723, 660}});
}

TEST_CASE("a notice that fails is sent again, unless its reviews have been answered", "[reviews]") {
  Office office{.is_reachable = false};
  office.add("a", "ch1");
  office.pass(40s);
  CHECK(office.sent == Sent{{6, 1}, {36, 1}});
  office.waiting.clear();
  office.pass(24h);
  CHECK(office.sent.size() == 2);
}

}  // namespace
}  // namespace bailiff::rules
