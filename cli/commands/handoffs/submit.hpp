#pragma once

#include "cli/inputs.hpp"
#include "runtime/links/client.hpp"

namespace bailiff::cli {

/// Submits each input, which gives up its handoff, and returns the replies in the same order.
/// A question that was already asked under another id is followed to the handoff that stands.
[[nodiscard]] std::vector<api::Response> submit_all(Client& client, std::vector<Input>& inputs);

}  // namespace bailiff::cli
