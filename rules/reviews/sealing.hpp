#pragma once

#include <set>

#include "messages/handoff.hpp"
#include "messages/problem.hpp"
#include "messages/route.hpp"

// Until a panel is decided, its votes are sealed from any token that could still vote on it.
namespace bailiff::rules {

/// False if nothing is ever sealed from this caller.
[[nodiscard]] bool could_vote(const Caller& caller, const std::vector<Route>& routes);

/// `seat` has its kin.
[[nodiscard]] bool is_sealed_from(const Caller& caller, const Handoff& seat,
                                  const std::vector<Route>& routes);

/// The ids of the handoffs whose votes a reply may show, whichever operation gave it.
[[nodiscard]] std::set<std::string> seats_shown_in(json::Value& reply);

/// Blanks all that tells how these seats voted. The hash of a short answer would tell it too.
void seal(json::Value& reply, const std::set<std::string>& seats);

/// For a call whose reply would be of no use without the vote.
[[nodiscard]] Problem vote_is_sealed();

}  // namespace bailiff::rules
