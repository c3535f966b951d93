#pragma once

#include <string>
#include <string_view>

// Entries and records are mostly hashes in hex, and the same few names. Packing stores a hash as its bytes
// and a known word as two, at a fraction of the cost of compressing so short a row. Its marks are bytes that
// UTF-8 never has, so text that was never packed unpacks to itself.
namespace bailiff::state {

[[nodiscard]] std::string packed(std::string_view text);

/// Bytes that are damaged give other text, and no error.
[[nodiscard]] std::string unpacked(std::string_view bytes);

}  // namespace bailiff::state
