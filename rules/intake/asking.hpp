#pragma once

#include "messages/change.hpp"
#include "messages/problem.hpp"
#include "messages/submission.hpp"

// A question is asked once.
namespace bailiff::rules {

/// `ignored` names the fields of the request that changed nothing.
[[nodiscard]] Reply reply_to_asker(const Handoff& handoff, int status,
                                   const std::vector<std::string>& ignored);

/// Stores a new handoff. The store refuses the change if its id or its question is there already.
[[nodiscard]] Decision ask(const Submission& submission, WallTime now);

/// Answers a submission whose id, or whose question, belongs to `existing`.
///
/// The first asker may still correct how the question is carried, while nobody is answering it.
[[nodiscard]] Expected<Decision> ask_again(const Dossier& existing, const Submission& submission,
                                           WallTime now);

/// As `ask`, with nothing read: the store also refuses it if any other handoff has its question.
[[nodiscard]] Decision ask_unread(const Submission& submission, WallTime now);

}  // namespace bailiff::rules
