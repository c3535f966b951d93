#pragma once

#include "runtime/client.hpp"

namespace bailiff::cli {

/// Hands each handoff that `filter` selects to `take`, oldest first, until it returns false.
void for_each_handoff(Client& client, json::Object filter,
                      const std::function<bool(const json::Value&)>& take);

}  // namespace bailiff::cli
