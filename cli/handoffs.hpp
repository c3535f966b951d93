#pragma once

#include "cli/session.hpp"

namespace bailiff::cli {

/// Hands each handoff that `filter` selects to `take`, oldest first, until it returns false.
void for_each_handoff(Client& client, json::Object filter,
                      const std::function<bool(const json::Value&)>& take);

/// Calls an operation on one handoff, which `name` gives by its id or by its resource, and returns the reply.
[[nodiscard]] json::Value call_about(const Options& options, const std::string& name,
                                     std::string_view operation, json::Object body = {});

}  // namespace bailiff::cli
