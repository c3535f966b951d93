// What both stores promise.

#include <fmt/core.h>

#include "messages/views.hpp"
#include "platform/text.hpp"
#include "rules/audit.hpp"
#include "rules/lifecycle.hpp"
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

TEST_CASE_METHOD(OnEachStore, "the store refuses a second receipt even if the rules were to write one") {
  live_a_life();
  Change second = rules::record(store.handoff(1), "consumed", {}, {});
  second.after.receipts.push_back(second.after.receipts.front());
  second.receipt = {1, true};
  CHECK(commit({second}) == std::vector{refused});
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
  const std::vector<std::string> edits{
      replacing("texts", "body", "Mira", "Nina"),
      replacing("texts", "body", "reject", "pass") + " WHERE part = 'output'",
      either("UPDATE results SET polarity = 'positive'",
             replacing("states", "standing", "negative", "positive")),
      "UPDATE handoffs SET resource_id = 'ch2'",
      either("UPDATE handoffs SET worker_class = 'x'",
             replacing("states", "standing", R"(:"reviewer")", R"(:"x")")),
      "UPDATE handoffs SET independent = 1",
      either("UPDATE attempts SET status = 'released' WHERE number = 1",
             replacing("states", "standing", "failed", "released")),
      "UPDATE askers SET caller = 'x'",
      replacing(either("attempts", "states"), either("provenance", "standing"), R"("route":"r")",
                R"("route":"s")"),
      "UPDATE receipts SET consumer = 'x'",
      "UPDATE journal SET at = 1 WHERE sequence = 2",
      "DELETE FROM journal WHERE sequence = 3",
      "DELETE FROM journal WHERE sequence = 6"};
  const auto audit = [this] {
    // As `check` does first.
    store.structural_faults();
    return rules::audit_handoff(store.dossier(1, Parts::all), store.journal_of({SubjectKind::handoff, 1}),
                                store.identity());
  };
  live_a_life();
  for (const std::string& edit : edits) {
    INFO(edit);
    REQUIRE(audit().empty());
    with_edit(*this, edit, [&] { CHECK_FALSE(audit().empty()); });
  }
}

TEST_CASE_METHOD(OnEachStore, "rows that contradict each other are reported as damage") {
  live_a_life();
  for (const std::string& edit :
       {std::string("DELETE FROM receipts"), either("DELETE FROM results", "DELETE FROM askers"),
        either("DELETE FROM attempts WHERE number = 1", "UPDATE states SET transport = 'human'"),
        either("UPDATE handoffs SET state = 'queued'", "UPDATE states SET state = 'queued'")}) {
    INFO(edit);
    with_edit(*this, edit, [this] { CHECK_THROWS_WITH(open()->handoff(1), Catch::Contains("contradict")); });
  }
}

TEST_CASE_METHOD(OnEachStore, "a sum of spend that has been edited is reported") {
  live_a_life();
  CHECK(store.structural_faults().empty());
  tamper("UPDATE spend SET tokens = tokens + 1");
  CHECK(store.structural_faults() == std::vector{miscounted_spend("draft")});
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
