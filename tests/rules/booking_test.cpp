#include "rules/spend/booking.hpp"

#include <catch2/catch.hpp>

#include "rules/attempts/batches.hpp"
#include "rules/intake/parts.hpp"
#include "rules/spend/spend.hpp"
#include "tests/support/fixtures.hpp"

namespace bailiff::test {
namespace {

/// A micro for a token of input, and ten for one of output.
Route priced_model() {
  Route model = route("model");
  model.kind = RouteKind::anthropic;
  model.cache_mark = CacheMark::control;
  model.price = Price{1'000'000, 10'000'000, 0, 100'000};
  return model;
}

rules::Booking booked_under(std::int64_t cap_micros, const rules::Cuts& cuts = {}) {
  rules::Treasury treasury;
  treasury.update({.budget = {.id = "draft", .cap = {.micros = cap_micros}}});
  return rules::booking_within(treasury, {"draft"}, priced_model(), {488}, cuts, {});
}

TEST_CASE("a limit is lowered to what the cap leaves, but not below what an answer needs") {
  CHECK(booked_under(1000 + 40'960).terms.limit_kind == LimitKind::usual);

  const rules::Booking lowered = booked_under(1000 + 12'349);
  CHECK(lowered.terms.output_limit == 1234);
  CHECK(lowered.terms.limit_kind == LimitKind::lowered);
  CHECK(lowered.worst.micros == 1000 + 12'340);

  CHECK(booked_under(1000 + 2000).room == rules::Treasury::Room::now);
  CHECK(booked_under(1000 + 1999).room == rules::Treasury::Room::never);
}

TEST_CASE("a reply that a cap cut off waits for twice the room") {
  CHECK(booked_under(1000 + 9990, {.at_cap = 500}).room == rules::Treasury::Room::never);
  CHECK(booked_under(1000 + 10'000, {.at_cap = 500}).terms.output_limit == 1000);
}

TEST_CASE("a reply that was cut off gets a higher limit on that route, up to eight times its own") {
  const auto terms_after = [](const std::string& name, std::int64_t cut) {
    return rules::booking_for(priced_model(), {100}, {{{name, cut}}}).terms;
  };
  CHECK(terms_after("model", 4096).output_limit == 16'384);
  CHECK(terms_after("model", 16'384).output_limit == 32'768);
  CHECK(terms_after("model", 16'384).limit_kind == LimitKind::highest);
  CHECK(terms_after("other", 4096).output_limit == 4096);
}

TEST_CASE("an opening is reserved as a write to the cache, and by its tokens once those have been counted") {
  const rules::Size size{40'000 + 424, {1, 1, 40'000, 7}};
  rules::Experience experience;
  CHECK(rules::booking_for(priced_model(), size, {}, experience).worst.micros == 50'000 + 1000 + 40'960);

  experience.learn({.opening = 7, .opening_tokens = 10'000});
  CHECK(rules::booking_for(priced_model(), size, {}, experience).worst.micros == 12'500 + 1000 + 40'960);
}

TEST_CASE("each kind of token has its price, which a batch halves and a long prompt raises") {
  Route model = priced_model();
  const Usage usage{1000, 10, 600, 200};
  CHECK(rules::amount_for(model.price, usage) == Amount{200 + 60 + 250 + 100, 1010});

  model.batch = true;
  CHECK(rules::amount_for(rules::price_of_a_call(model), usage).micros == 100 + 30 + 200 + 50);

  model.price.value().long_prompt = LongPrompt{999, 200, 150};
  CHECK(rules::amount_for(model.price, usage).micros == 2 * 510 + 150);
  CHECK(rules::amount_for(model.price, {999, 0}).micros == 999);
}

TEST_CASE("an opening holds the instructions and the shared parts, and nothing of the subject") {
  const auto outline = [](const std::string& previous, const std::string& subject,
                          std::optional<std::int64_t> shared) {
    const json::Object input{{"bible", std::string(3000, 'b')}, {"previous", previous}, {"text", subject}};
    return rules::outline_of(json::Object{{"rubric", "Be fair."}, {"subject_id", subject}, {"input", input}},
                             4000, shared);
  };
  CHECK(outline("a", "b", {}).opening != 0);
  CHECK(outline("a", "b", {}).opening == outline("c", "d", 1).opening);
  CHECK(outline("a", "b", 2).opening != outline("c", "b", 2).opening);
  CHECK(outline("a", "b", 9).shared_parts == 2);
  CHECK(outline("a", "b", 0).opening == 0);
}

TEST_CASE("what a server refused is recalled for a day, and only of the same model") {
  Route model = priced_model();
  model.model = "one";
  const auto recalled = [&](const std::string& name, Millis age) {
    rules::Experience experience;
    experience.recall({{Feature::schema}, WallTime(), model.provider, name}, model, WallTime(age));
    return !experience.refused().empty();
  };
  CHECK(recalled("one", 23h));
  CHECK_FALSE(recalled("one", 25h));
  CHECK_FALSE(recalled("two", 1h));
}

TEST_CASE(
    "a batch that overflows is halved, unless others filled the queue, and for one question it is the "
    "route's trouble") {
  Batch batch{.entries = std::vector<BatchEntry>(9)};
  CHECK(rules::overflow_of(batch, true, "").room == 5);
  CHECK(rules::overflow_of(batch, false, "").room == rules::most_batch_requests);
  CHECK(rules::overflow_of(batch, true, "").failure.blame == Blame::terms);

  batch.entries.resize(1);
  CHECK(rules::overflow_of(batch, true, "").failure.blame == Blame::route);
  CHECK(rules::room_after_success({.room = 5}) == 10);
  CHECK(rules::room_after_success({.room = 600}) == 0);
}

}  // namespace
}  // namespace bailiff::test
