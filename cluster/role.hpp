#pragma once

#include "messages/helm.hpp"
#include "messages/tenure.hpp"

namespace bailiff::cluster {

/// Which server is active, as far as this one knows. Callable from any thread.
class Role {
 public:
  explicit Role(bool shares_store) : shares_store_(shares_store) {}

  /// As `api::Peers::epoch`.
  [[nodiscard]] std::optional<std::int64_t> epoch() const {
    if (!shares_store_) return 0;
    const std::lock_guard lock(mutex_);
    return tenure_ && tenure_->holds() ? std::optional(tenure_->epoch()) : std::nullopt;
  }

  /// The other server that was last seen at the helm.
  [[nodiscard]] std::optional<Occupant> other() const {
    const std::lock_guard lock(mutex_);
    return other_;
  }

  void set(std::shared_ptr<Tenure> tenure, std::optional<Occupant> other) {
    const std::lock_guard lock(mutex_);
    tenure_ = std::move(tenure);
    other_ = std::move(other);
  }

 private:
  bool shares_store_;
  mutable std::mutex mutex_;
  std::shared_ptr<Tenure> tenure_;
  std::optional<Occupant> other_;
};

}  // namespace bailiff::cluster
