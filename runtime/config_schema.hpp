#pragma once

#include "json/value.hpp"

namespace bailiff {

/// For a `RequestSchema`. Editors show its descriptions.
[[nodiscard]] json::Value config_schema();

/// Of one entry of its `routes`.
[[nodiscard]] json::Value route_schema();

}  // namespace bailiff
