#pragma once

#include "api/table/operation.hpp"

// How an HTTP request stands for a call, and the other way round. There is no I/O here.
namespace bailiff::api {

struct Routed {
  const Operation* operation = nullptr;
  /// The members that the path and the query give.
  json::Object members;
};

[[nodiscard]] Expected<Routed> route_request(std::string_view method, std::string_view target);

/// The call's whole input. An empty body counts as `{}`.
[[nodiscard]] Expected<json::Value> input_of(const Routed& routed, std::string_view body);

/// Takes out of `input` what belongs in the path and the query, and returns those.
[[nodiscard]] std::string target_for(const Operation& operation, json::Object& input);

struct Authority {
  /// In lower case, and without brackets.
  std::string host;
  std::string port;
};

/// Reads `host`, `host:port` or `[address]:port`.
[[nodiscard]] Authority split_authority(std::string_view text);

}  // namespace bailiff::api
