#pragma once

#include "messages/problem.hpp"
#include "rules/occasion.hpp"

namespace bailiff::rules {

struct AppealTerms {
  Caller caller;
  std::string reason;
  /// By default, that of the handoff.
  std::optional<std::string> worker_class;
  /// The one that pays. By default, the one in which the caller asked, or else the handoff's own.
  std::optional<std::string> session_id;
};

/// Asks the same question at a new gate. The first verdict stands.
///
/// A verdict has one appeal, so a repeat buys no new judge. That appeal's verdict can be appealed in turn.
[[nodiscard]] Expected<Decision> appeal(const Dossier& dossier, const AppealTerms& terms, WallTime now);

}  // namespace bailiff::rules
