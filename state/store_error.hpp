#pragma once

#include <stdexcept>

#include "messages/problem.hpp"

namespace bailiff {

enum class StoreFault { unavailable, damaged, newer_format };

/// What was damaged, and passed over. Only a restore gives such a list to be filled: without one, damage
/// stops the work.
using Losses = std::vector<std::string>;

class StoreError : public std::runtime_error {
 public:
  StoreError(StoreFault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}

  /// Damage that a restore can pass over.
  [[nodiscard]] static StoreError salvageable(const std::string& message) {
    StoreError error(StoreFault::damaged, message);
    error.is_salvageable_ = true;
    return error;
  }

  [[nodiscard]] StoreFault fault() const { return fault_; }
  [[nodiscard]] bool is_salvageable() const { return is_salvageable_; }

  [[nodiscard]] Problem problem() const {
    const std::string cause = what();
    if (fault_ != StoreFault::damaged)
      return {Code::store_unavailable, "The store cannot be used: " + cause + "."};
    return {Code::store_damaged,
            "The store is damaged: " + cause +
                (is_salvageable_ ? ". To save the rest, run `bailiff backup`, and `bailiff restore` with "
                                   "--allow-damage; on PostgreSQL, dump it and run `bailiff restore --store`."
                                 : ". `bailiff check` lists the damage; restore it from a backup.")};
  }

 private:
  StoreFault fault_;
  bool is_salvageable_ = false;
};

/// Does `work`, and returns the damage that stopped it, if any did.
template <class Work>
std::optional<StoreError> damage_in(const Work& work) {
  try {
    work();
    return std::nullopt;
  } catch (const StoreError& error) {
    if (error.fault() != StoreFault::damaged) throw;
    return error;
  }
}

}  // namespace bailiff
