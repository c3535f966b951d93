#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string_view>

namespace bailiff::fuzz {

/// Each target defines this, and is a program of its own.
void check(std::string_view input);

/// Aborts if the promise is broken, which makes libFuzzer save the input.
inline void expect(bool holds, const char* promise) {
  if (holds) return;
  std::fprintf(stderr, "Broken promise: %s\n", promise);
  std::abort();
}

/// Whether `text` has a byte that none of our own wording has: a `Z`, or one that is not printable ASCII.
/// In a message, such a byte was quoted from the input.
[[nodiscard]] inline bool has_telltale(std::string_view text) {
  return std::ranges::any_of(text,
                             [](unsigned char byte) { return byte == 'Z' || byte < ' ' || byte > '~'; });
}

}  // namespace bailiff::fuzz

// NOLINTNEXTLINE(misc-definitions-in-headers): each program includes this once.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  bailiff::fuzz::check({reinterpret_cast<const char*>(data), size});
  return 0;
}
