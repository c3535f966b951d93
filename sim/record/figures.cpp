#include "sim/record/figures.hpp"

#include <fmt/core.h>

#include "sim/checks/kinship.hpp"

namespace bailiff::sim {
namespace {

constexpr std::array<std::pair<std::string_view, std::int64_t Figures::*>, 12> counts{
    {{"handoffs", &Figures::handoffs},
     {"passed", &Figures::passed},
     {"rejected", &Figures::rejected},
     {"flagged", &Figures::flagged},
     {"failed", &Figures::failed},
     {"cancelled", &Figures::cancelled},
     {"waiting", &Figures::waiting},
     {"attempts", &Figures::attempts},
     {"paid_calls", &Figures::paid_calls},
     {"duplicate_calls", &Figures::duplicate_calls},
     {"events", &Figures::events},
     {"effects", &Figures::effects}}};

void count_ending(Figures& figures, const json::Value& handoff) {
  const auto one_if = [&](std::string_view pointer, std::string_view word) {
    return text_at(handoff, pointer) == word ? 1 : 0;
  };
  ++figures.handoffs;
  figures.passed += one_if("/result/polarity", "positive");
  figures.rejected += one_if("/result/polarity", "negative");
  figures.flagged += one_if("/flags/0", "discarded_negative");
  figures.failed += one_if("/state", "failed");
  figures.cancelled += one_if("/state", "cancelled");
  figures.waiting += one_if("/state", "queued");
}

void count_calls(Figures& figures, const Observations& observed, const json::Value& handoff) {
  if (!at(handoff, "/panel").is_null()) return;
  std::int64_t paid = 0;
  for (const json::Value& attempt : list_at(handoff, "/attempts")) {
    const Trail& trail = observed.trails().at(text_at(attempt, "/attempt_id"));
    ++figures.attempts;
    paid += trail.claims.empty() && trail.reviews.empty() ? 0 : 1;
  }
  figures.paid_calls += paid;
  figures.duplicate_calls += std::max<std::int64_t>(paid - 1, 0);
}

}  // namespace

void Figures::add(const Figures& other) {
  for (const auto& [name, count] : counts) this->*count += other.*count;
  times_to_verdict.insert(times_to_verdict.end(), other.times_to_verdict.begin(),
                          other.times_to_verdict.end());
}

std::vector<const Note*> commit_notes(const std::deque<Note>& notes) {
  std::vector<const Note*> commits;
  // A loss of power can take entries back, and others then get their numbers.
  for (const Note& note : notes) {
    if (note.text.empty()) commits.resize(note.journal_sequence, &note);
  }
  return commits;
}

Figures figures_of(const Scenario& scenario, const Observations& observed, const std::deque<Note>& notes) {
  Figures figures;
  std::map<std::string, Millis> asked_at;
  for (const HandoffPlan& plan : scenario.handoffs) asked_at.emplace(plan.name, plan.times.at);
  const auto commits = commit_notes(notes);
  for (const json::Value& handoff : observed.stored.handoffs) {
    count_calls(figures, observed, handoff);
    if (!at(handoff, "/seat_of").is_null() || is_aside(handoff)) continue;
    count_ending(figures, handoff);
    for (const json::Value* entry : observed.entries(text_at(handoff, "/handoff_id"), "validated")) {
      figures.times_to_verdict.push_back(commits.at(json::integer_at(*entry, "sequence") - 1)->at -
                                         asked_at[text_at(handoff, "/resource_id")]);
    }
  }
  figures.events = std::ranges::count_if(
      observed.stored.events, [](const json::Value& event) { return at(event, "/external") == true; });
  std::set<std::string> applied;
  for (const EffectRecord& effect : observed.history.effects)
    figures.effects += applied.insert(effect.receipt_id).second || !effect.is_idempotent ? 1 : 0;
  return figures;
}

json::Object to_json(const Figures& figures) {
  json::Object all;
  for (const auto& [name, count] : counts) all[name] = figures.*count;
  std::vector<Millis> times = figures.times_to_verdict;
  std::ranges::sort(times);
  for (const auto& [name, percent] :
       {std::pair("median_verdict_ms", 50), {"p95_verdict_ms", 95}, {"longest_verdict_ms", 100}})
    all[name] = times.empty() ? 0 : times[(times.size() * percent + 99) / 100 - 1].count();
  return all;
}

std::vector<std::string> sentences_of(const Figures& figures) {
  const json::Value all = to_json(figures);
  std::string endings = fmt::format("Handoffs: {}, of which {} passed, {} rejected", figures.handoffs,
                                    figures.passed, figures.rejected);
  for (const auto* name : {"failed", "cancelled", "waiting", "flagged"}) {
    if (const std::int64_t count = json::integer_at(all, name))
      endings += fmt::format(", {} {}", count, name);
  }
  std::vector<std::string> sentences{
      endings + ".", fmt::format("Attempts: {}. Paid calls: {}. Duplicate paid calls: {}.", figures.attempts,
                                 figures.paid_calls, figures.duplicate_calls)};
  const auto time = [&](std::string_view name) { return spoken(Millis(json::integer_at(all, name))); };
  if (figures.times_to_verdict.size() == 1)
    sentences.push_back(fmt::format("Time to verdict: {}.", time("median_verdict_ms")));
  if (figures.times_to_verdict.size() > 1) {
    sentences.push_back(fmt::format("Time to verdict: median {}, 95% within {}, longest {}.",
                                    time("median_verdict_ms"), time("p95_verdict_ms"),
                                    time("longest_verdict_ms")));
  }
  return sentences;
}

}  // namespace bailiff::sim
