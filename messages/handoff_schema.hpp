#pragma once

#include "messages/item.hpp"
#include "messages/request_schema.hpp"

namespace bailiff {

/// A handoff, as its submitter writes it.
[[nodiscard]] const RequestSchema& handoff_schema();

/// That of the `item` which a run of a gate sends with a handoff.
[[nodiscard]] const json::Value& item_schema();
[[nodiscard]] ItemTerms item_terms_from(const json::Value& given);

}  // namespace bailiff
