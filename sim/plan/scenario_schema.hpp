#pragma once

#include "messages/request_schema.hpp"

namespace bailiff::sim {

/// A scenario, as a user writes it.
[[nodiscard]] const RequestSchema& scenario_schema();

}  // namespace bailiff::sim
