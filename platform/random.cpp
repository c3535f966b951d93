#include "platform/random.hpp"

#include <system_error>

#include <fmt/core.h>
#include <unistd.h>

namespace bailiff {

std::string Random::hex(std::size_t digits) {
  std::string text;
  while (text.size() < digits) text += fmt::format("{:016x}", next());
  text.resize(digits);
  return text;
}

std::uint64_t SystemRandom::next() {
  std::uint64_t value = 0;
  if (getentropy(&value, sizeof value) != 0) {
    throw std::system_error(errno, std::generic_category(), "getentropy");
  }
  return value;
}

}  // namespace bailiff
