#include <algorithm>
#include <set>

#include "rules/attempts/lease.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/effects/consumption.hpp"
#include "rules/evidence/audit.hpp"
#include "rules/intake/asking.hpp"
#include "tests/support/fixtures.hpp"
#include "tests/support/property.hpp"

namespace bailiff::test {
namespace {

/// One handoff under random operations, with the checks that must hold after each.
class Life {
 public:
  Life() {
    apply(rules::ask(submission_of(review(R"({"policy": {"max_attempts": 3}})")), {}).transaction.change);
  }

  void step(unsigned choice) {
    const Handoff before = handoff();
    occasion_ = {.at = occasion_.at + 1s, .jitter = choice};
    act(choice % 12, choice / 12);
    check_state();
    check_against(before);
    RC_ASSERT(rules::audit_handoff(dossier_, journal_, {}).empty());
  }

  [[nodiscard]] const Handoff& handoff() const { return dossier_.handoff; }

 private:
  void act(unsigned operation, unsigned variant) {
    const std::array<std::string, 4> replies{verdict("pass"), verdict("reject"), "prose",
                                             R"({"verdict": "reject",)"};
    const std::array<std::string_view, 3> repeats{R"({"policy": {"max_attempts": 3, "priority": 1}})",
                                                  R"({"source_session_id": "other"})",
                                                  R"({"handoff_id": "new"})"};
    if (operation < 4) {
      if (handoff().state == State::queued)
        apply(rules::claim(handoff(), rules::attempt_over(route("r"), handoff(), {}), occasion_));
    } else if (operation < 6) {
      report(Answer{replies.at(variant % 4), handoff().fingerprint}, variant / 4);
    } else if (operation == 6) {
      report(Failure{variant % 2 == 0 ? Blame::call : Blame::runtime, "failed"}, variant / 2);
    } else if (operation == 7) {
      if (handoff().active_attempt() != nullptr)
        apply(rules::end_attempt(handoff(), rules::lapse({}, {}).value(), occasion_));
    } else if (operation == 8) {
      if (auto change = rules::cancel(handoff(), occasion_)) apply(*change);
    } else if (operation == 9) {
      if (auto change = rules::retry(dossier_, {}, local_caller(), occasion_.at)) apply(*change);
    } else if (operation == 10) {
      if (auto decision =
              rules::consume({dossier_}, {std::to_string(variant % 2)}, local_caller(), {}, occasion_.at))
        apply(decision->transaction.change);
    } else if (auto decision =
                   rules::ask_again(dossier_, submission_of(review(repeats.at(variant % 3))), occasion_.at)) {
      apply(decision->transaction.change);
    }
  }

  /// From the latest attempt, or from one of the stale ones.
  void report(const Outcome& outcome, unsigned which) {
    const auto count = std::ssize(handoff().attempts);
    if (count > 0)
      apply(rules::conclude(dossier_, which % 3 == 0 ? 1 + which % count : count, outcome, {}, occasion_));
  }

  void apply(const std::optional<Change>& change) {
    if (!change) return;
    dossier_.handoff = change->after;
    journal_.push_back(change->entry);
    if (!dossier_.texts) dossier_.texts = change->texts;
    if (change->entry.action == "validated")
      dossier_.texts = std::make_shared<const Texts>(
          Texts{.question = dossier_.texts->question, .output = change->texts->output});
  }

  void check_state() const {
    const auto with_status = [&](AttemptStatus status) {
      return std::ranges::count(handoff().attempts, status, &Attempt::status);
    };
    RC_ASSERT(with_status(AttemptStatus::active) == (handoff().state == State::leased ? 1 : 0));
    RC_ASSERT(with_status(AttemptStatus::valid) == (handoff().result ? 1 : 0));
    RC_ASSERT(handoff().result.has_value() ==
              (handoff().state == State::validated || handoff().state == State::consumed));
    RC_ASSERT(handoff().receipts.empty() == (handoff().state != State::consumed));

    std::set<std::string> consumers;
    for (const Receipt& receipt : handoff().receipts) {
      RC_ASSERT(consumers.insert(receipt.consumer).second);
      RC_ASSERT(receipt.result_hash == handoff().result.value().hash);
    }
    const auto charged = std::count_if(handoff().attempts.begin() + handoff().forgiven_attempts,
                                       handoff().attempts.end(), [](const Attempt& attempt) {
                                         return attempt.status == AttemptStatus::failed ||
                                                attempt.status == AttemptStatus::expired ||
                                                attempt.status == AttemptStatus::invalid;
                                       });
    RC_ASSERT(charged <= 3);
    if (handoff().state != State::cancelled) RC_ASSERT((charged == 3) == (handoff().state == State::failed));
  }

  void check_against(const Handoff& before) const {
    RC_ASSERT(handoff().fingerprint == before.fingerprint);
    RC_ASSERT(handoff().receipts.size() >= before.receipts.size());
    for (const Attempt& attempt : before.attempts) {
      if (attempt.status != AttemptStatus::active)
        RC_ASSERT(name_of(handoff().attempt(attempt.number).status) == name_of(attempt.status));
    }
    if (!before.result) {
      if (handoff().result) RC_ASSERT(before.active_attempt() != nullptr);
      return;
    }
    RC_ASSERT(handoff().result.value().seal == before.result->seal);
    RC_ASSERT(handoff().attempts.size() == before.attempts.size());
    RC_ASSERT(handoff().discarded_negative() || !before.discarded_negative());
  }

  Dossier dossier_;
  std::vector<JournalEntry> journal_;
  rules::Occasion occasion_;
};

}  // namespace

TEST_CASE("a handoff keeps its invariants under random operations") {
  std::set<State> reached;
  int flagged = 0;
  check_property(600, [&] {
    Life life;
    for (const unsigned choice :
         *rc::gen::container<std::vector<unsigned>>(rc::gen::resize(100, rc::gen::inRange(0U, 100000U)))) {
      life.step(choice);
      reached.insert(life.handoff().state);
    }
    flagged += life.handoff().discarded_negative() ? 1 : 0;
  });
  CHECK(reached.size() == 6);
  CHECK(flagged > 0);
}

}  // namespace bailiff::test
