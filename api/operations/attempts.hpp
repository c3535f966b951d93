#pragma once

#include "api/exchange.hpp"

namespace bailiff::api {

// What the operations about one attempt have in common.

inline constexpr std::size_t max_text_bytes = std::size_t{4} << 20;

/// The answer in a request that has `output` or `text`.
[[nodiscard]] Expected<Answer> answer_in(const json::Value& body);

/// Why an id that this store did not issue is refused.
[[nodiscard]] Problem void_or_absent(const std::string& id, const StoreIdentity& store,
                                     const Problem& if_absent);

using WithAttempt = std::function<void(const Dossier&, const Attempt&)>;

/// Reads the attempt with this id and calls `then`, or refuses the call with `if_absent`.
void with_attempt(const Exchange& exchange, const std::string& id, Parts parts, const Problem& if_absent,
                  WithAttempt then);

/// For an answer that is signed, and whose signer may give it.
void send_by_hand(const Exchange& exchange, const Handoff& handoff, const Attempt& attempt, Answer answer);

}  // namespace bailiff::api
