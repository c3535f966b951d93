#pragma once

#include "api/exchange.hpp"
#include "rules/reviews/inbox.hpp"

namespace bailiff::api {

/// The caller, as a read of the store needs it for its reviews.
struct Reviewer {
  explicit Reviewer(const Exchange& exchange)
      : caller(exchange.caller),
        routes(exchange.services().routes),
        clock(exchange.services().clock),
        holds(exchange.api.holds()) {}

  [[nodiscard]] Instant now() const { return clock.now().steady; }
  /// None unless it is the caller's. `handoff` has its kin.
  [[nodiscard]] std::optional<rules::Review> review_of(const Handoff& handoff, const Attempt& attempt) const;
  [[nodiscard]] json::Array others_holding(const rules::Review& review) const;

  Caller caller;
  const std::vector<Route>& routes;
  const Clock& clock;
  std::shared_ptr<rules::Holds> holds;
};

/// Adds what the inbox and a review's own view both say.
void add_review(json::Object& view, const Handoff& handoff, const Attempt& attempt);

}  // namespace bailiff::api
