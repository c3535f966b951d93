#pragma once

#include "api/http/front.hpp"

namespace bailiff::api {

/// A file of the web page, if `path` names one. These hold no data, so they need no token.
[[nodiscard]] std::optional<HttpReply> web_file(std::string_view path);

}  // namespace bailiff::api
