#pragma once

#include "api/exchange.hpp"

// What `forget` must reach beyond the handoffs that are about one name.
namespace bailiff::api {

struct ItemTraces {
  /// The handoffs about the item under its other names.
  std::vector<HandoffKey> under_other_names;
  /// Those about other items that have one of its texts as context.
  std::vector<HandoffKey> as_context;
};

/// It reads in short steps, between which commits go on.
void find_traces(const Exchange& exchange, const std::string& resource_id,
                 std::function<void(ItemTraces)> then);

}  // namespace bailiff::api
