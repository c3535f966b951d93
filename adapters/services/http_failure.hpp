#pragma once

#include "messages/route.hpp"
#include "messages/work.hpp"
#include "platform/http.hpp"

namespace bailiff {

/// Why a call has no 2xx reply, and whether the route or this one call is to blame.
[[nodiscard]] Failure failure_of(const HttpResult& result, const Route& route);

/// A 2xx reply that is not in the route's format. A verdict may still be legible in it.
[[nodiscard]] Failure malformed_reply(std::string_view format, std::string body = {});

}  // namespace bailiff
