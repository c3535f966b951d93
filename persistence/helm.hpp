#pragma once

#include "messages/helm.hpp"
#include "state/store_error.hpp"

namespace bailiff {

/// The record, in a shared store, of which server is active. One thread uses it at a time, on a connection of
/// its own, so that no commit holds it up.
///
/// Each function returns, or throws StoreError, within a few seconds. A change that throws may have been
/// made, or may yet be. What returns is as durable as a commit.
class Helm {
 public:
  virtual ~Helm() = default;

  virtual HelmState look() = 0;

  /// Raises the epoch by one, unless the helm is no longer as it was `seen`. Once this is true, no commit
  /// under an earlier epoch can land. A lock that a frozen server holds does not stop it.
  virtual bool take(const HelmState& seen, const Occupant& occupant) = 0;

  /// False if the epoch has passed.
  virtual bool confirm(std::int64_t epoch) = 0;

  /// Lets the next server take it at once. It does nothing if the epoch has passed.
  virtual void leave(std::int64_t epoch) = 0;
};

}  // namespace bailiff
