#pragma once

#include "messages/request_schema.hpp"

namespace bailiff {

/// A handoff, as its submitter writes it.
[[nodiscard]] const RequestSchema& handoff_schema();

}  // namespace bailiff
