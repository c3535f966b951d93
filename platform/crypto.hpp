#pragma once

#include <string>
#include <string_view>

namespace bailiff {

/// `sha256:` and 64 lower-case hex digits.
using Hash = std::string;

[[nodiscard]] Hash hash_of(std::string_view bytes);

/// `prefix` and the first 32 hex digits of `hash`.
[[nodiscard]] std::string id_from(std::string_view prefix, const Hash& hash);

/// HMAC-SHA-256, in hex.
[[nodiscard]] std::string hmac_of(std::string_view secret, std::string_view bytes);

/// Takes the same time wherever the two differ.
[[nodiscard]] bool same_secret(std::string_view a, std::string_view b);

}  // namespace bailiff
