#pragma once

#include <span>

#include "messages/caller.hpp"
#include "messages/request_schema.hpp"

namespace bailiff::api {

inline constexpr std::size_t max_request_bytes = std::size_t{16} << 20;

/// The status is HTTP's, whatever the transport. From 400 up, the body is a problem.
struct Response {
  int status = 200;
  json::Value body;

  [[nodiscard]] bool ok() const { return status < 400; }
};

[[nodiscard]] Response refusal(const Problem& problem);
[[nodiscard]] Problem request_too_large();

struct Exchange;

enum class Access {
  read,
  /// It may carry a `request_key`.
  write,
  /// A write that its own id makes safe to repeat. A `request_key` is allowed, and not needed.
  write_by_id,
  /// As that, about a running attempt. Overload does not turn it away, or it would cost leases and answers.
  keep_lease
};

/// Each operation is declared once, here, for every way in.
struct Operation {
  std::string_view name;
  std::string_view method;
  /// A segment in braces is a member of the input.
  std::string_view path;
  /// None if any caller may make it.
  std::optional<Scope> scope;
  Access access = Access::read;
  std::string_view summary;
  RequestSchema input;
  /// The name of its reply's schema.
  std::string_view output;
  void (*handle)(Exchange&) = nullptr;
  /// It answers 201 when it makes something new.
  bool creates = false;
  /// Its handler applies `input` itself, among checks of its own.
  bool checks_own_input = false;

  /// Whether its input, beside what is in its path, goes in the query and not the body.
  [[nodiscard]] bool takes_query() const { return method == "GET" || method == "DELETE"; }
  /// The member of its input that is in its path; empty if none is.
  [[nodiscard]] std::string_view path_member() const;
};

[[nodiscard]] std::span<const Operation> operations();
[[nodiscard]] const Operation* find_operation(std::string_view name);

/// The schemas of replies, by name. They refer to each other as an OpenAPI document's components do.
[[nodiscard]] json::Object reply_schemas();

/// The OpenAPI document, made from the table.
[[nodiscard]] json::Object openapi_document();

}  // namespace bailiff::api
