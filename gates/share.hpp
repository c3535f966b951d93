#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace bailiff::gates {

/// A part of a whole. It is kept in whole numbers, so that 19 of 20 is 95% exactly.
struct Share {
  static constexpr std::int64_t whole = 100'000'000;
  std::int64_t parts = 0;

  [[nodiscard]] double value() const { return static_cast<double>(parts) / whole; }
  [[nodiscard]] bool is_reached_by(std::int64_t some, std::int64_t all) const {
    return some * whole >= parts * all;
  }
  /// As it is best typed: "95%".
  [[nodiscard]] std::string text() const;
};

/// From "95%" or "0.95". A bare 1 could mean either, and so is none.
[[nodiscard]] std::optional<Share> share_in(std::string_view text);

/// "82.0%".
[[nodiscard]] std::string percent(double share);

}  // namespace bailiff::gates
