#pragma once

#include "messages/route.hpp"
#include "messages/work.hpp"

// Nobody has two says on one question. Each function goes by the handoff's kin, and allows all if it has
// none. An appeal counts as one more seat, beside those of all who have ruled on the question.
//
// A seat is filled by whoever gave its result. It is held by whoever is answering it, so that no call is paid
// for whose answer would then be refused.
namespace bailiff::rules {

/// The sessions and callers that fill or hold another seat, or that answer with a model which does.
[[nodiscard]] std::vector<Asker> seated_elsewhere(const Handoff& seat);

/// Whether the route, its model or all of its reviewers fill or hold another seat.
[[nodiscard]] bool is_seated_elsewhere(const Route& route, const Handoff& seat);

/// Whether another seat has only this route's model to turn to, and `seat` has some other. If it fell back
/// to this one, that seat could never be filled.
[[nodiscard]] bool is_kept_for_another(const Route& route, const Handoff& seat,
                                       const std::vector<const Route*>& routes);

/// Whether the caller of this name gave another seat's result.
[[nodiscard]] bool has_voted(const std::string& caller, const Handoff& seat);

/// What an attempt with its answer shares with another seat's result, if anything: "session", "model" and so
/// on.
[[nodiscard]] std::optional<std::string_view> second_say_by(const Handoff& seat, const Attempt& answered);

/// Whether its kin must be read before it can be told what may become of it.
[[nodiscard]] inline bool lacks_its_kin(const Handoff& handoff) {
  return !handoff.kin && (handoff.is_seat() || handoff.panel() != nullptr ||
                          (handoff.is_appeal() && handoff.state == State::queued));
}

}  // namespace bailiff::rules
