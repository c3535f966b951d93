#pragma once

#include <cstdint>
#include <string>

namespace bailiff {

class Random {
 public:
  virtual ~Random() = default;

  /// Callable from any thread.
  virtual std::uint64_t next() = 0;

  /// `digits` lower-case hex digits.
  std::string hex(std::size_t digits);
};

/// Fit for secrets.
class SystemRandom final : public Random {
 public:
  std::uint64_t next() override;
};

}  // namespace bailiff
