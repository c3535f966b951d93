#pragma once

#include "messages/problem.hpp"
#include "rules/occasion.hpp"

namespace bailiff::rules {

/// Raises the session's version by one, if it is the expected one. Equal content never makes this a repeat:
/// two writers who both count from 5 to 6 must not both succeed.
[[nodiscard]] Expected<Step<Session>> advance_session(Session session, const Checkpoint& checkpoint,
                                                      const Occasion& occasion);

[[nodiscard]] Hash hash_of_checkpoint(const Checkpoint& checkpoint);

}  // namespace bailiff::rules
