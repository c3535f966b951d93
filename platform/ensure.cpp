#include "platform/ensure.hpp"

#include <stdexcept>
#include <string>

namespace bailiff {

void broken_invariant(const char* invariant) {
  throw std::logic_error(std::string("broken invariant: ") + invariant);
}

}  // namespace bailiff
