// What both stores promise.

#include <fmt/core.h>

#include "messages/views.hpp"
#include "persistence/store_audit.hpp"
#include "platform/text.hpp"
#include "rules/attempts/lifecycle.hpp"
#include "rules/evidence/audit.hpp"
#include "state/record.hpp"
#include "tests/persistence/stores.hpp"

namespace bailiff::test {
namespace {

using enum CommitStatus;

/// Makes an edit, whose table is named by `UPDATE table` or `DELETE FROM table`, and afterwards undoes it.
void with_edit(const NewStore& fixture, const std::string& edit, const std::function<void()>& check) {
  const std::string table = text::split(edit, ' ').at(edit.starts_with("DELETE") ? 2 : 1);
  fixture.tamper(fmt::format("CREATE TABLE kept AS SELECT * FROM {}; {}", table, edit));
  check();
  fixture.tamper(fmt::format("DELETE FROM {0}; INSERT INTO {0} SELECT * FROM kept; DROP TABLE kept", table));
}

}  // namespace

TEST_CASE_METHOD(OnEachStore, "what is committed is read back whole after reopening") {
  const Handoff expected = live_a_life();
  if (GENERATE(false, true)) REQUIRE(store.file());
  const auto reopened = open();
  const Dossier dossier = reopened->dossier(reopened->find(expected.id).value(), Parts::all);
  CHECK(view_of(dossier.handoff, {}, {}) == view_of(expected, {}, {}));
  CHECK(dossier.handoff.attempt(1).detail == std::string("a\0b", 3));
  CHECK(dossier.texts->output == R"({"verdict":"reject","reason":"a\u0000b"})");
  CHECK(reopened->identity().secret == store.identity().secret);
  CHECK(rules::audit_handoff(dossier, reopened->journal_of({SubjectKind::handoff, 1}), reopened->identity())
            .empty());
}

TEST_CASE_METHOD(OnEachStore, "a refused change fails alone, and leaves nothing behind") {
  CHECK(commit({asking(R"({"handoff_id": "x"})"), asking(R"({"handoff_id": "y"})"), asking(),
                asking(R"({"resource_id": "ch2"})")}) == std::vector{committed, refused, refused, committed});
  CHECK_FALSE(store.find("y"));
  CHECK(store.list({}).keys.size() == 2);
  CHECK(store.journal_head().sequence == 2);

  const Change claim = rules::claim(store.handoff(1), {}, {});
  CHECK(commit({claim, claim}) == std::vector{committed, refused});
}

TEST_CASE_METHOD(OnEachStore, "a change and its consequences are refused together if a premise has changed") {
  commit({asking(), asking(R"({"resource_id": "ch2"})"), asking(R"({"resource_id": "ch3"})")});
  const auto noted = [](const Handoff& handoff) { return rules::record(handoff, "noted", {}, {}); };
  const auto on_premise = [&](HandoffKey own, HandoffKey other) {
    const Change first = noted(store.handoff(3));
    return Transaction{
        .change = noted(store.handoff(own)),
        .consequences = own == 1 ? std::vector{first, noted(first.after)} : std::vector<Change>(),
        .premises = {{other, store.handoff(other).revision}}};
  };
  const auto revisions = [&] {
    return std::vector{open()->handoff(1).revision, open()->handoff(2).revision, open()->handoff(3).revision};
  };
  std::vector batch{on_premise(2, 1), on_premise(1, 2)};
  CHECK(store.commit(batch) == std::vector{committed, refused});
  CHECK(revisions() == std::vector<std::int64_t>{1, 2, 1});
  batch = {on_premise(1, 2)};
  CHECK(store.commit(batch) == std::vector{committed});
  CHECK(revisions() == std::vector<std::int64_t>{2, 2, 3});
  CHECK(store.handoff(3).revision == 3);
}

TEST_CASE_METHOD(OnEachStore,
                 "the store refuses a second result or receipt even if the rules were to write one") {
  live_a_life();
  Change second = rules::record(store.handoff(1), "consumed", {}, {});
  second.after.receipts.push_back(second.after.receipts.front());
  Change other_result = rules::record(store.handoff(1), "validated", {}, {});
  other_result.after.result.value().seal = hash_of("another");
  CHECK(commit({asking(R"({"resource_id": "ch2"})"), second, other_result,
                asking(R"({"resource_id": "ch3"})")}) == std::vector{committed, refused, refused, committed});
  CHECK(open()->list({}).keys == std::vector<HandoffKey>{1, 2, 3});
  CHECK(store.handoff(1).receipts.size() == 1);
}

TEST_CASE_METHOD(OnEachStore, "a refused handoff is in no count") {
  CHECK(store.count(State::consumed) == 0);
  live_a_life();
  commit({asking(R"({"resource_id": "ch2"})"), asking(), asking(R"({"resource_id": "ch3"})")});
  CHECK(store.count(State::consumed) == 1);
  CHECK(store.count(State::queued) == 2);
}

TEST_CASE_METHOD(OnEachStore, "a writer whose epoch has passed commits nothing") {
  tamper(either("UPDATE store SET epoch = epoch + 1", "UPDATE head SET epoch = epoch + 1"));
  CHECK_THROWS_AS(commit({asking()}), StoreError);
  CHECK(open()->list({}).keys.empty());
}

TEST_CASE_METHOD(OnEachStore, "an edit to any part of a handoff is found by its audit") {
  const auto replacing = [this](std::string_view table, std::string_view column, std::string_view from,
                                std::string_view to) {
    return fmt::format(fmt::runtime(either("UPDATE {0} SET {1} = replace({1}, '{2}', '{3}')",
                                           "UPDATE {0} SET {1} = convert_to(replace(convert_from({1}, "
                                           "'UTF8'), '{2}', '{3}'), 'UTF8')")),
                       table, column, from, to);
  };
  const auto faults = [this] {
    StoreAudit audit;
    store.read_together([&] {
      while (!audit.is_over()) audit.step(store);
    });
    const json::Value report = audit.report();
    return std::ranges::count_if(report.at("faults").as_array(),
                                 [](const json::Value& fault) { return !fault.at("handoff_id").is_null(); });
  };
  live_a_life();
  REQUIRE(store.file());
  for (const std::string& edit : {replacing("texts", "body", "Mira", "Nina"),
                                  replacing("texts", "body", "reject", "pass") + " WHERE part = 'output'",
                                  std::string("UPDATE journal SET at = 1 WHERE sequence = 2"),
                                  std::string("DELETE FROM journal WHERE sequence = 3"),
                                  std::string("DELETE FROM journal WHERE sequence = 6")}) {
    INFO(edit);
    REQUIRE(faults() == 0);
    with_edit(*this, edit, [&] { CHECK(faults() > 0); });
  }
  for (const auto& [from, to] : std::vector<std::pair<std::string, std::string>>{
           {R"("negative")", R"("positive")"},
           {R"("resource_id":")", R"("resource_id":"x)"},
           {R"("worker_class":")", R"("worker_class":"x)"},
           {R"("semantic":true)", R"("semantic":true,"independent":true)"},
           {R"("status":"failed")", R"("status":"released")"},
           {R"("caller":")", R"("caller":"x)"},
           {R"("route":"r")", R"("route":"s")"},
           {R"("consumer":"cli")", R"("consumer":"x")"},
           {R"("lease":60000)", R"("lease":60001)"}}) {
    INFO(to);
    REQUIRE(faults() == 0);
    edit_record(1, from, to);
    CHECK(faults() > 0);
    edit_record(1, to, from);
  }
}

TEST_CASE_METHOD(OnEachStore, "a record that contradicts itself is reported as damage") {
  live_a_life();
  for (const auto& [from, to] :
       std::vector<std::pair<std::string, std::string>>{{R"("receipts")", R"("no receipts")"},
                                                        {R"("result")", R"("no result")"},
                                                        {R"("askers")", R"("no askers")"},
                                                        {R"("number":1)", R"("number":3)"},
                                                        {R"("state":"consumed")", R"("state":"queued")"}}) {
    INFO(to);
    edit_record(1, from, to);
    CHECK_THROWS_WITH(open()->handoff(1), Catch::Contains("contradict"));
    edit_record(1, to, from);
  }
}

TEST_CASE_METHOD(OnEachStore, "a damaged record spoils no other, and its question is not stored again") {
  commit({asking(), asking(R"({"resource_id": "ch2"})"), asking(R"({"resource_id": "ch3"})")});
  edit_record(2, "{", "[");
  store.reopen();
  CHECK(store.list({.state = State::queued}).keys.size() == 3);
  CHECK(store.handoff(3).resource_id == "ch3");
  CHECK_THROWS_WITH(store.handoff(2), Catch::Contains("does not parse"));
  CHECK(commit({asking(R"({"resource_id": "ch2"})"), asking(R"({"resource_id": "ch4"})")}) ==
        std::vector{refused, committed});
}

TEST_CASE_METHOD(OnEachStore, "sums and counts that have been edited are reported") {
  live_a_life();
  CHECK(store.structural_faults().empty());
  edit_record(state::place_of<state::Spend>(1), R"("id":"draft")", R"("id":"draft","charged":{"tokens":1})");
  CHECK_THAT(store.structural_faults().at(0), Catch::Contains("the spend of session draft"));
  edit_record(state::place_of<state::Totals>(0), R"("consumed":1)", R"("consumed":2)");
  CHECK_THAT(open()->structural_faults().at(0), Catch::Contains("its counts"));
  edit_record(state::place_of<state::Totals>(0), R"("last_keys":[1)", R"("last_keys":[0)");
  store.reopen();
  CHECK_THROWS_WITH(store.count(State::consumed), Catch::Contains("more records than it has counted"));
}

TEST_CASE_METHOD(OnEachStore,
                 "a commit writes no record, and an entry that is not yet filed is verified at a start") {
  live_a_life();
  CHECK(open_tables()->records(std::array{state::Place{1}}).empty());
  const std::string edit =
      GENERATE("UPDATE journal SET at = 1 WHERE sequence = 2", "DELETE FROM journal WHERE sequence = 3",
               "DELETE FROM journal WHERE sequence = 6");
  tamper(edit);
  store.reopen();
  CHECK_THROWS_WITH(store.count(State::queued), Catch::Contains("journal"));
  CHECK(commit({asking()}) == std::vector{unavailable});
}

TEST_CASE_METHOD(OnEachStore, "damage since the last filing is reported once, and the rest can be salvaged") {
  const Handoff finished = live_a_life();
  const Change second = asking(R"({"resource_id": "ch2"})");
  commit({second, asking(R"({"resource_id": "ch3"})")});
  const bool can_be_applied = GENERATE(true, false);
  tamper(
      fmt::format("UPDATE journal SET {} WHERE subject_key = 2", can_be_applied ? "at = 1" : "rest = '['"));
  const auto faults = [this] {
    StoreAudit audit;
    while (!audit.is_over()) audit.step(store);
    return audit.report().at("faults").as_array();
  };
  store.reopen();
  CHECK(faults().size() == 1);

  Losses losses;
  store.salvage(losses);
  CHECK(losses.size() == (can_be_applied ? 0 : 1));
  REQUIRE(store.file());
  store.reopen();
  CHECK(store.handoff(1).journal_head == finished.journal_head);
  CHECK(store.handoff(3).resource_id == "ch3");
  CHECK(store.count(State::queued) == (can_be_applied ? 2 : 1));
  CHECK(!faults().empty());
  CHECK(commit({second, asking(R"({"resource_id": "ch4"})")}) == std::vector{refused, committed});
  CHECK(store.handoff(4).resource_id == "ch4");
}

TEST_CASE("large records are filed sooner, so that they take no more memory than many small ones") {
  const bool is_large = GENERATE(true, false);
  NewStore fixture(StoreKind::sqlite, nullptr, 16);
  Change change = NewStore::asking();
  change.after.trace["note"] = json::Array{std::string(is_large ? 200'000 : 200, 'x')};
  fixture.commit({change});
  fixture.commit({NewStore::asking(R"({"resource_id": "ch2"})")});
  CHECK(fixture.open_tables()->records(std::array{state::Place{1}}).empty() != is_large);
}

TEST_CASE_METHOD(OnEachStore, "a question whose id the index has lost is not stored a second time") {
  const Change named = asking(R"({"handoff_id": "x"})");
  commit({named});
  REQUIRE(store.file());
  for (const std::string& id : {named.after.id, named.question_id.value()}) {
    tamper(fmt::format("DELETE FROM hash_index WHERE hash = {}", short_hash_of(id)));
    if (kind == StoreKind::sqlite)
      tamper(fmt::format("DELETE FROM index_log WHERE hash = {}", short_hash_of(id)));
  }
  store.reopen();
  REQUIRE_FALSE(store.find("x"));
  CHECK(store.structural_faults() == std::vector<std::string>{"the index lacks 2 of its entries"});

  CHECK(commit({asking()}) == std::vector{refused});
  CHECK(store.find(*named.question_id) == 1);
}

TEST_CASE_METHOD(OnEachStore, "two ids with one short hash are told apart") {
  commit({asking()});
  tamper(fmt::format("INSERT INTO hash_index VALUES ({}, 1)", short_hash_of("x")));
  CHECK_FALSE(store.find("x"));
  CHECK(commit({asking(R"({"handoff_id": "x", "resource_id": "ch2"})")}) == std::vector{committed});
  CHECK(store.find("x") == 2);
}

TEST_CASE_METHOD(OnEachStore, "the longest ids and a text of megabytes are kept whole") {
  Change change = asking();
  std::string& id = change.after.id;
  for (id.clear(); id.size() < 1600;)
    id += text::from_code_points(std::u32string(1, static_cast<char32_t>(0x20000 + random.below(40000))));
  change.after.resource_id = change.after.gate = change.after.askers.at(0).session_id = id;
  const std::string question = random.hex(9 << 20);
  change.texts = std::make_shared<const Texts>(Texts{.question = question, .enclosures = "{}"});
  REQUIRE(commit({change}) == std::vector{committed});
  const Dossier dossier = open()->look_up({{id}}).dossier.value();
  CHECK(dossier.handoff.gate == id);
  CHECK((dossier.texts->question == question && dossier.texts->enclosures == "{}"));
}

}  // namespace bailiff::test
