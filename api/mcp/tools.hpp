#pragma once

#include "api/table/operation.hpp"

// The operations as an agent sees them.

namespace bailiff::api::mcp {

/// No tool makes a token, moves a cap, or does what is a person's to do.
[[nodiscard]] bool is_tool_for(const Caller& caller, const Operation& operation);

/// In the order of the table.
[[nodiscard]] json::Array tools_for(const Caller& caller);

[[nodiscard]] json::Array tools_for(std::span<const Operation> offered);

[[nodiscard]] std::string instructions_for(const Caller& caller);

/// The operation's input, with waits that end before a client gives up, and leases that need no heartbeat.
[[nodiscard]] json::Value input_for(const Operation& operation, json::Object arguments, const Caller& caller);

/// Whether a reply means "not yet: call again".
[[nodiscard]] bool is_still_pending(const Operation& operation, const json::Value& reply);

}  // namespace bailiff::api::mcp
