#pragma once

#include "cli/connection.hpp"

namespace bailiff::cli {

/// Calls an operation on one handoff, which `name` gives by its id or by its resource, and returns the reply.
[[nodiscard]] json::Value call_about(const Options& options, const std::string& name,
                                     std::string_view operation, json::Object body = {});

}  // namespace bailiff::cli
