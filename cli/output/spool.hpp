#pragma once

#include <string_view>

#include "platform/descriptor.hpp"

namespace bailiff::cli {

/// Output that must wait its turn, and may be too large for memory. It is kept in a private temporary file
/// that has no name. What fails is thrown as Failure.
class Spool {
 public:
  Spool();

  void add(std::string_view bytes);
  [[nodiscard]] bool empty() const { return size_ == 0; }

  /// Writes it all to stdout, as it is.
  void print() const;

 private:
  Descriptor file_;
  std::size_t size_ = 0;
};

}  // namespace bailiff::cli
