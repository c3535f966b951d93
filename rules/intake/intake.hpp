#pragma once

#include "messages/problem.hpp"
#include "messages/submission.hpp"

namespace bailiff::rules {

/// Checks a handoff as its author wrote it, freezes its question and takes its fingerprint.
/// The time taken grows with the handoff's size, so no actor calls this.
[[nodiscard]] Expected<Submission> intake(json::Value handoff, const std::string& caller);

[[nodiscard]] std::string derived_id(const Handoff& handoff);

/// Refuses the first of `forbidden_text` that is in `carried`, by its index.
[[nodiscard]] std::optional<Problem> check_not_carried(const std::vector<std::string>& forbidden_text,
                                                       const json::Value& carried);

/// The parts of a packet that are not the question, and the trace: all that leaves the store beside it.
[[nodiscard]] json::Value envelope_of(const Handoff& handoff, const Texts& texts);

}  // namespace bailiff::rules
