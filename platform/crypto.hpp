#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace bailiff {

/// `sha256:` and 64 lower-case hex digits.
using Hash = std::string;

[[nodiscard]] Hash hash_of(std::string_view bytes);

/// A hash in a third of the room, for those that are kept by the hundred thousand.
class PackedHash {
 public:
  PackedHash() = default;
  /// `hash` is one that this program has made.
  explicit PackedHash(const Hash& hash);

  [[nodiscard]] Hash text() const;
  auto operator<=>(const PackedHash&) const = default;

 private:
  std::array<unsigned char, 32> bytes_{};
};

/// The first 47 bits of the SHA-256, for an index. Different texts may share them.
[[nodiscard]] std::int64_t short_hash_of(std::string_view bytes);

/// `prefix` and the first 32 hex digits of `hash`.
[[nodiscard]] std::string id_from(std::string_view prefix, const Hash& hash);

/// HMAC-SHA-256, in hex.
[[nodiscard]] std::string hmac_of(std::string_view secret, std::string_view bytes);

/// HMAC-SHA-256, in base64.
[[nodiscard]] std::string base64_hmac_of(std::string_view secret, std::string_view bytes);

/// The bytes that padded base64 stands for; nothing if it is not that.
[[nodiscard]] std::optional<std::string> from_base64(std::string_view text);

/// Takes the same time wherever the two differ.
[[nodiscard]] bool same_secret(std::string_view a, std::string_view b);

}  // namespace bailiff
