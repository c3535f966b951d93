#include "cli/commands/running/trial.hpp"

#include <future>

#include <fmt/core.h>

#include "cli/output/spend.hpp"
#include "json/parse.hpp"
#include "rules/attempts/blame.hpp"
#include "rules/attempts/outcome.hpp"
#include "rules/intake/intake.hpp"

namespace bailiff::cli {
namespace {

Dossier trial_question() {
  const auto submission = rules::intake(json::literal(R"({
    "source_session_id": "doctor", "resource_id": "trial", "task_or_gate": "trial", "target_worker_class": "any",
    "job": {"rubric": "Pass the text if it is in English, and reject it if not.", "input": "The tide came in at noon."},
    "return_contract": {"type": "object", "required": ["verdict"], "properties": {"verdict": {"enum": ["pass", "reject"]}}}
  })"),
                                        local_caller().name);
  return {submission->handoff, submission->texts};
}

Outcome call_and_wait(const Adapter& adapter, const Dossier& dossier) {
  const Attempt& attempt = dossier.handoff.attempts.back();
  const auto ended = std::make_shared<std::promise<Outcome>>();
  auto awaited = ended->get_future();
  adapter.call(
      {{rules::packet_for(dossier, attempt)}, SystemClock().now().wall, attempt.terms.value_or(Terms())}, {},
      [ended](std::optional<Outcome> outcome) { ended->set_value(std::move(outcome.value())); });
  Outcome outcome = awaited.get();
  if (auto* answer = std::get_if<Answer>(&outcome)) answer->fingerprint = dossier.handoff.fingerprint;
  return rules::vetted(dossier, attempt.number, std::move(outcome));
}

}  // namespace

Checkup try_with_a_call(Route route, const Adapter& adapter) {
  const bool was_batch = std::exchange(route.batch, false);
  Dossier dossier = trial_question();
  Handoff& handoff = dossier.handoff;
  rules::Experience experience;
  Total cost;
  std::string notes;
  for (bool goes_on = true; goes_on;) {
    const rules::Booking booking =
        rules::booking_for(route, rules::size_of(handoff), rules::cuts_of(handoff), experience);
    handoff = rules::claim(handoff, rules::attempt_over(route, handoff, {}, false, booking), {}).after;
    const Outcome outcome = call_and_wait(adapter, dossier);
    handoff = rules::conclude(dossier, std::ssize(handoff.attempts), outcome, {}, {}).value().after;
    const Attempt& ended = handoff.attempts.back();
    cost.add(ended.cost.value().charged(), route.price.has_value());
    const Lesson lesson = rules::lesson_of(route, dossier, ended, outcome);
    goes_on = experience.learn(lesson) || ended.code == "limit_too_high" ||
              (ended.code == "truncated" && booking.terms.limit_kind != LimitKind::highest);
    if (lesson.refused) notes += fmt::format(" {}", way_around(*lesson.refused));
    if (lesson.output_limit > 0)
      notes += " Even that needed more than the route's max_output_tokens, so raise it.";
  }
  const Attempt& last = handoff.attempts.back();
  if (!handoff.result) {
    return {false,
            fmt::format("A trial call ended as {}{}. {}", last.code,
                        cost.amount == Amount() ? "" : ", for " + amount_text(cost.view()), last.detail)};
  }
  return {true, fmt::format("A trial call{} got a valid answer{}, for {}.{}",
                            was_batch ? ", outside any batch," : "",
                            last.provenance.model ? " from " + *last.provenance.model : "",
                            amount_text(cost.view()), notes)};
}

}  // namespace bailiff::cli
