#include "state/record.hpp"

#include <catch2/catch.hpp>

#include "rules/attempts/lifecycle.hpp"
#include "rules/intake/asking.hpp"
#include "state/apply.hpp"
#include "state/packing.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {

using namespace state;

TEST_CASE("whatever is packed unpacks to itself") {
  Dice dice(1);
  const std::vector<std::string> pieces{"\"",         ":",          "\"state\"", "\"state\":",
                                        "\"stat",     "_",          "sha256:",   "sha256:" + dice.hex(64),
                                        dice.hex(32), dice.hex(31), "ABCDEF",    "\xFB",
                                        "\xFD",       "\xFF",       "é",         std::string(1, '\0')};
  for (int round = 0; round < 5000; ++round) {
    std::string text;
    for (std::size_t count = dice.below(8); count > 0; --count) text += dice.pick(pieces);
    REQUIRE(unpacked(packed(text)) == text);
  }
}

TEST_CASE("packed forms are part of the store's format") {
  CHECK(packed(R"({"key":"revision","other":1})") == std::string("{\xFC\x00\xFB\x01,\"other\":1}", 16));
  CHECK(packed(R"("quote_pointers":)") == "\xFC\x84");
  CHECK(packed(hash_of("")).size() == 33);
  CHECK(packed(id_from("h_", hash_of(""))).size() == 19);
  CHECK(unpacked("text of format 1, é " + hash_of("")) == "text of format 1, é " + hash_of(""));
}

TEST_CASE("an entry holds only what its facts leave out, and makes the next revision") {
  Change first = rules::ask(submission_of(review()), WallTime(5s)).transaction.change.value();
  first.after.key = 1;
  Change second = rules::claim(first.after, rules::attempt_over(route("r"), first.after, {"s", "0123abcd"}),
                               {WallTime(6s)});
  Record record = blank_at(1);
  for (Change* change : {&first, &second}) {
    Record scratch = record;
    change->entry.rest = rest_between(scratch, change->entry, change->after);
    CHECK_FALSE(contains(unpacked(change->entry.rest), "sha256:"));
    state::apply(record, change->entry);
    CHECK(patch_between(record, change->after).empty());
  }
  CHECK(row_of(record_in(row_of(record))) == row_of(record));
  CHECK(follows_from(record, {first.entry, second.entry}));
  std::get<Handoff>(record).attempts.back().expires_at += 1ms;
  CHECK_FALSE(follows_from(record, {first.entry, second.entry}));
}

TEST_CASE(
    "a record that is cut short or has a byte changed is damage, or another record, and never a crash") {
  Handoff handoff = rules::ask(submission_of(review()), WallTime(5s)).transaction.change.value().after;
  handoff.key = 1;
  const std::string body = row_of(handoff).second;
  for (std::size_t place = 0; place < body.size(); ++place) {
    CHECK(damage_in([&] { (void)record_in({1, body.substr(0, place)}); }));
    std::string changed = body;
    changed[place] ^= '\x81';
    std::string read_back;
    damage_in([&] { read_back = row_of(record_in({1, changed})).second; });
    CHECK(read_back != body);
  }
}

}  // namespace bailiff::test
