#pragma once

#include "rules/standing/submit.hpp"

namespace bailiff::rules {

/// How a whole submission would stand, with its findings. If its verdict would come from a ledger it has no
/// `handoff_id`, and `views` has the handoff and the appeals that there would be.
[[nodiscard]] Expected<json::Object> preview_of(Found found, const Submission& submission,
                                                const std::vector<Route>& routes);

}  // namespace bailiff::rules
