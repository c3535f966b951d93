#include "gates/measure/trust.hpp"

#include <fmt/core.h>

#include "gates/share.hpp"

namespace bailiff::gates {
namespace {

constexpr double risk_of_interval = 0.1;

std::optional<bool> passes_by(const json::Value& word) {
  if (word == "reject") return false;
  return word == "pass" || word == "flagged" ? std::optional(true) : std::nullopt;
}

std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

Label label_with(const json::Value& standing, Label own) {
  return own ? own : passes_by(json::member(json::member(standing, "spot_check"), "verdict"));
}

void Trust::add(const json::Value& standing, Label own) {
  AtGate& gate = gates_[json::string_at(standing, "task_or_gate")];
  const json::Value& check = json::member(standing, "spot_check");
  const auto judged = passes_by(check.is_null() ? json::member(standing, "standing") : check.at("judged"));
  const Label checked = label_with(standing, {});
  const bool is_new =
      gate.questions
          .insert(std::hash<std::string_view>()(json::string_of(json::member(standing, "fingerprint"))))
          .second;
  gate.unanswered += is_new && !check.is_null() && !checked ? 1 : 0;
  ++gate.items;
  if (!judged) return;
  if (const Label label = label_with(standing, own)) gate.labels.add(judged, *label);
  if (!is_new) return;
  if (checked) return gate.spot_checks.add(judged, *checked);
  ++gate.rest.count;
  gate.rest.right += *judged ? 1 : 0;
}

std::vector<std::string> Trust::sentences() const {
  std::vector<std::string> all;
  for (const auto& [name, gate] : gates_) {
    const std::string at = gates_.size() > 1 ? name + ": " : "";
    if (const auto accuracy = gate.labels.accuracy()) {
      all.push_back(fmt::format("{}The judge agrees with {} of {} ({}). Always saying {} would score {}.", at,
                                gate.labels.right(), counted(gate.labels.labelled, "label"),
                                percent(*accuracy), gate.labels.mostly_passes() ? "pass" : "reject",
                                percent(gate.labels.base_rate())));
    }
    if (const Confusion& sample = gate.spot_checks; sample.labelled > 0) {
      const std::int64_t judged = sample.labelled + gate.rest.count;
      const Estimate corrected = corrected_rate(sample, gate.rest, risk_of_interval);
      all.push_back(fmt::format(
          "{}Corrected by {}, the pass rate{} is {} (90% interval: {} to {}). The judge alone says {}.", at,
          counted(sample.labelled, "spot check"),
          judged < gate.items
              ? fmt::format(
                    " of the {} with a verdict",
                    counted(judged, std::ssize(gate.questions) < gate.items ? "different item" : "item"))
              : "",
          percent(corrected.rate), percent(corrected.low), percent(corrected.high),
          percent(ratio(sample.passes.count + gate.rest.right, judged))));
    }
    if (gate.unanswered > 0)
      all.push_back(
          fmt::format("{}{} yet to be answered, in the inbox of the page that `bailiff serve` shows.", at,
                      counted(gate.unanswered, "spot check") + (gate.unanswered == 1 ? " is" : " are")));
  }
  return all;
}

}  // namespace bailiff::gates
