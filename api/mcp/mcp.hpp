#pragma once

#include <variant>

#include "api/table/operation.hpp"

// The Model Context Protocol, for a server that has tools and nothing else. It keeps no session, so one
// endpoint serves the current revision and the earlier ones. There is no I/O here.

namespace bailiff::api::mcp {

/// What a message came with over HTTP.
struct Headers {
  std::optional<std::string> version;
  std::optional<std::string> method;
  std::optional<std::string> name;
};

struct Reply {
  /// For HTTP.
  int status = 200;
  /// Null if the message gets no answer.
  json::Value message;
};

/// A call of an operation, which the transport is to make.
struct ToolCall {
  json::Value id;
  bool is_modern = false;
  const Operation* operation = nullptr;
  json::Value arguments;
};

/// The client no longer wants an answer to the request with this id.
struct Cancellation {
  json::Value id;
};

using Step = std::variant<Reply, ToolCall, Cancellation>;

/// Tools that a server offers in place of those of the table of operations.
struct Toolbox {
  std::vector<Operation> tools;
  std::string instructions;
};

/// What to do about one message. On stdio it has no headers.
[[nodiscard]] Step read(std::string_view text, const Caller& caller, const std::optional<Headers>& headers,
                        const Toolbox* own = nullptr);

[[nodiscard]] json::Value result_of(const ToolCall& call, Response response);

/// The answer to a line that is too long to read.
[[nodiscard]] json::Value too_large();

}  // namespace bailiff::api::mcp
