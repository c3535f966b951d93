#pragma once

#include <functional>
#include <string>

#include "platform/descriptor.hpp"

namespace bailiff {

/// Bytes that are needed later, and may be too many for memory. Past a mebibyte they go to a private
/// temporary file that has no name. What fails is thrown as std::runtime_error.
class Spool {
 public:
  void add(std::string_view bytes);
  [[nodiscard]] std::size_t size() const { return in_file_ + latest_.size(); }

  [[nodiscard]] std::string read(std::size_t start, std::size_t end) const;
  /// All of it, a piece at a time.
  void read(const std::function<void(std::string_view)>& take) const;

 private:
  Descriptor file_;
  std::size_t in_file_ = 0;
  std::string latest_;
};

}  // namespace bailiff
