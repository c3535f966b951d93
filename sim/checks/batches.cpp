#include <set>

#include "sim/checks/checks.hpp"

namespace bailiff::sim {

void check_batches(const Observations& observed, Findings& findings) {
  std::set<std::string> ordered;
  for (const BatchRecord& batch : observed.history.batches) {
    if (batch.is_foreign) {
      findings.require(!batch.was_cancelled && !batch.is_deleted,
                       "Another program's batch on {} was cancelled or deleted.", batch.route);
      continue;
    }
    for (const BatchRecord::Request& request : batch.requests) {
      const std::string id = text_at(request.packet, "/attempt_id");
      findings.require(ordered.insert(id).second, "An attempt at {} was ordered twice.", observed.name(id));
      const auto found = observed.trails().find(id);
      if (request.review == nullptr || found == observed.trails().end()) continue;
      const Trail& trail = found->second;
      // Only a cancel ends an attempt whose answer has been paid for, and is still to come.
      const std::string code = text_at(*trail.attempt, "/code");
      if (trail.is_stored() && trail.status() != "cancelled" && trail.status() != "active")
        findings.require(!at(*trail.attempt, "/answer").is_null(),
                         "The answer to {} was bought, and not collected: it ended as {}.", title_of(trail),
                         code);
      if (trail.is_stored() && batch.was_cancelled)
        findings.require(trail.status() == "cancelled", "A batch was cancelled while {} waited for it.",
                         title_of(trail));
    }
  }
}

std::vector<std::string> left_with_providers(const History& history) {
  std::vector<std::string> left;
  left.reserve(history.uploads.size());
  for (const auto& [id, file] : history.uploads)
    left.push_back(fmt::format("The provider of {} still has an uploaded file.", file.route));
  for (const BatchRecord& batch : history.batches) {
    if (!batch.is_foreign && !batch.is_deleted && batch.status != "failed")
      left.push_back(fmt::format("The provider of {} still has a batch.", batch.route));
  }
  return left;
}

}  // namespace bailiff::sim
