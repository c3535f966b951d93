#pragma once

#include "cli/connection.hpp"
#include "runtime/links/client.hpp"

namespace bailiff::cli {

/// Calls an operation on one handoff, which `name` gives by its id or as the one that stands for an item, and
/// returns the reply. `then` may make more calls, given the reply.
[[nodiscard]] json::Value call_about(const Options& options, const std::string& name,
                                     std::string_view operation, json::Object body = {},
                                     const std::function<void(Client&, const json::Value&)>& then = {},
                                     const LocalIdentity& identity = {});

[[nodiscard]] bool has_handoff_about(Client& client, const std::string& resource_id);

/// A resource's id, from that or from its path as a shell completes it.
[[nodiscard]] std::string resource_named(Client& client, const std::string& argument);

}  // namespace bailiff::cli
