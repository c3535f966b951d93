#include "rules/evidence/findings.hpp"

#include "platform/text.hpp"

namespace bailiff::rules {

void Findings::note(std::string_view fault, const std::optional<std::string>& handoff_id) {
  constexpr std::size_t max_listed_faults = 1000;
  if (++fault_count_ > max_listed_faults) return;
  const json::Value id = handoff_id ? json::Value(text::repaired(*handoff_id)) : json::Value();
  faults_.emplace_back(json::Object{{"handoff_id", id}, {"detail", fault}});
}

void Findings::count_result_and_receipts(const Handoff& handoff) {
  results_ += handoff.result ? 1 : 0;
  receipts += std::ssize(handoff.receipts);
}

json::Object Findings::report() const {
  return {{"ok", fault_count_ == 0},
          {"handoffs", handoffs},
          {"results", results_},
          {"receipts", receipts},
          {"journal_entries", journal_entries},
          {"fault_count", fault_count_},
          {"faults", faults_}};
}

}  // namespace bailiff::rules
