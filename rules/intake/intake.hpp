#pragma once

#include "messages/problem.hpp"
#include "messages/submission.hpp"

namespace bailiff::rules {

/// Checks a handoff as its author wrote it, freezes its question and takes its fingerprint.
/// The time taken grows with the handoff's size, so no actor calls this.
/// It may have the member `item`, if a run of its gate asks it.
[[nodiscard]] Expected<Submission> intake(json::Value handoff, const std::string& caller);

/// Takes the members of the question out of a handoff that has passed its schema.
[[nodiscard]] json::Value extract_question(json::Value& given, bool names_its_subject);

[[nodiscard]] std::string derived_id(const Handoff& handoff);

/// Gives it that gate, and the ids that follow from it.
void move_to_gate(Submission& submission, std::string gate);

/// Refuses the first of `forbidden_text` that is in `carried`, by its index.
[[nodiscard]] std::optional<Problem> check_not_carried(const std::vector<std::string>& forbidden_text,
                                                       const json::Value& carried);

/// The parts of a packet that are not the question, and the trace: all that leaves the store beside it.
[[nodiscard]] json::Value envelope_of(const Handoff& handoff, const Texts& texts);

}  // namespace bailiff::rules
