#pragma once

#include "messages/route.hpp"
#include "messages/work.hpp"
#include "platform/http.hpp"

namespace bailiff {

/// Why a call has no 2xx reply, and whether the route or this one call is to blame.
[[nodiscard]] Failure failure_of(const HttpResult& result, const Route& route);

/// The same for an error that has no status of its own: one inside a 2xx reply, or a line of a batch.
[[nodiscard]] Failure failure_within(const json::Value& error, const Route& route, Millis retry_after = {});

/// A 2xx reply that is not in the route's format. A verdict may still be legible in it.
[[nodiscard]] Failure malformed_reply(std::string_view format, std::string body = {});

}  // namespace bailiff
