#pragma once

#include <stdexcept>

namespace bailiff::gates {

/// A gate file or a text that cannot be used. Each line of its message names a file, a cause and a remedy.
class BadInput : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace bailiff::gates
