#pragma once

#include "adapters/services/complaint.hpp"
#include "messages/route.hpp"

namespace bailiff {

enum class Cause {
  // The route's.
  rate_limit,
  not_ready,
  no_credit,
  bad_key,
  held_account,
  bad_setting,
  bad_limit,
  not_found,
  redirect,
  /// A bare 403, which servers give both for a key and for a text.
  forbidden,
  // The question's, or the call's.
  filter,
  bad_request,
  server_error
};

[[nodiscard]] Cause cause_of(const Complaint& complaint, const Route& route);

/// The features of the route's requests that it objects to, the likeliest first.
[[nodiscard]] std::vector<Feature> suspects_in(const Complaint& complaint, const Route& route);

}  // namespace bailiff
