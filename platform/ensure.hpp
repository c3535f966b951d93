#pragma once

namespace bailiff {

/// Throws std::logic_error. An actor that meets it dies, and its supervisor recovers from the store.
[[noreturn]] void broken_invariant(const char* invariant);

/// Checks an invariant of our own, in release builds too. Nothing that a caller sends may break one.
inline void ensure(bool holds, const char* invariant) {
  if (!holds) broken_invariant(invariant);
}

}  // namespace bailiff
