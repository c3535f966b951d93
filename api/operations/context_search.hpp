#pragma once

#include <set>

#include "api/exchange.hpp"

// What `forget` must reach beyond the handoffs that are about one name.
namespace bailiff::api {

struct ItemTraces {
  /// The handoffs about the item under its other names, and those of the items that go with it.
  std::vector<HandoffKey> under_other_names;
  /// Those about other items that have one of its texts as context.
  std::vector<HandoffKey> as_context;
};

/// It reads in short steps, between which commits go on. `names` has `resource_id` too.
void find_traces(const Exchange& exchange, const std::string& resource_id, const std::set<std::string>& names,
                 std::function<void(ItemTraces)> then);

}  // namespace bailiff::api
