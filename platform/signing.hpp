#pragma once

#include <optional>
#include <string>
#include <string_view>

// Ed25519. Keys and signatures are in hex, and a key has a prefix that tells its two halves apart.
namespace bailiff {

class SigningKey {
 public:
  static constexpr std::string_view prefix = "blf_secret_";

  /// Nothing unless `secret` is the prefix and 64 hex digits.
  [[nodiscard]] static std::optional<SigningKey> from(std::string_view secret);

  [[nodiscard]] std::string public_key() const;
  [[nodiscard]] std::string sign(std::string_view message) const;

 private:
  std::string bytes_;
};

[[nodiscard]] bool is_public_key(std::string_view key);
[[nodiscard]] bool is_signed(std::string_view message, std::string_view public_key,
                             std::string_view signature);

}  // namespace bailiff
