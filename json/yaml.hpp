#pragma once

#include "json/parse.hpp"

namespace bailiff::json {

/// The documents of a YAML 1.2 text, as JSON: `no` and dates are strings, and every key is one.
/// Anchors and `<<` merges work. What `parse` refuses is refused here too.
[[nodiscard]] Documents parse_yaml(std::string_view text);

}  // namespace bailiff::json
