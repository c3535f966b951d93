#pragma once

#include <stdexcept>

#include "messages/problem.hpp"

namespace bailiff {

enum class StoreFault { unavailable, damaged, newer_format };

/// Only a restore passes over damage, and its audit then reports it.
enum class OnDamage { stop, pass_over };

class StoreError : public std::runtime_error {
 public:
  StoreError(StoreFault fault, const std::string& message) : std::runtime_error(message), fault_(fault) {}

  [[nodiscard]] StoreFault fault() const { return fault_; }

  [[nodiscard]] Problem problem() const {
    const std::string cause = what();
    if (fault_ != StoreFault::damaged)
      return {Code::store_unavailable, "The store cannot be used: " + cause + "."};
    return {Code::store_damaged, "The store is damaged: " + cause +
                                     ". `bailiff check` lists the damage; restore it from a backup."};
  }

 private:
  StoreFault fault_;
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
