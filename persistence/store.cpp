#include "persistence/store.hpp"

#include <fmt/core.h>

namespace bailiff {

Problem StoreError::problem() const {
  if (fault_ == StoreFault::damaged) {
    return {Code::store_damaged, fmt::format("The store is damaged: {}. `bailiff check` lists the damage; "
                                             "restore the data folder from a backup.",
                                             what())};
  }
  return {Code::store_unavailable, fmt::format("The store cannot be used: {}.", what())};
}

Dossier Store::dossier(HandoffKey key, Parts parts) {
  Dossier loaded{handoff(key), std::make_shared<const Texts>(texts(key, parts))};
  loaded.related = related(loaded.handoff);
  return loaded;
}

}  // namespace bailiff
