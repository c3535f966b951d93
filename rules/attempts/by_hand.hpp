#pragma once

#include "messages/change.hpp"
#include "messages/problem.hpp"
#include "messages/work.hpp"
#include "rules/occasion.hpp"

namespace bailiff::rules {

// Attempts that a person carries: by relay to another chat, or on a human route.

/// Leases a queued handoff for a relay. While it is out, a repeat changes nothing and gets the same attempt.
[[nodiscard]] Expected<Decision> export_relay(const Dossier& dossier, Millis lease,
                                              const StoreIdentity& store, const Occasion& occasion);

/// What a chat's reply, as it was pasted, comes to.
struct Paste {
  /// Empty if it names none.
  std::string attempt_id;
  /// With a flaw if the paste is not `{attempt_id, fingerprint, output}`, and then perhaps with no
  /// fingerprint.
  Answer answer;
};

[[nodiscard]] Paste read_paste(std::string_view text, const StoreIdentity& store);

// The first and last lines of a relay's packet, by which it is told from the reply in a paste of a whole
// chat.
inline constexpr std::string_view start_of_packet = "=== A question from bailiff ===";
inline constexpr std::string_view end_of_packet = "=== End of the question from bailiff ===";

/// For whoever wants a person to answer a panel itself.
[[nodiscard]] Problem answered_by_its_seats(const Handoff& panel);

}  // namespace bailiff::rules
