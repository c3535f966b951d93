#pragma once

#include "json/value.hpp"
#include "platform/crypto.hpp"
#include "platform/signing.hpp"

// The member `signature` of a bundle or of a ledger's entry. It signs a hash that covers the document's
// format, so one kind cannot pass for the other.
namespace bailiff::rules {

[[nodiscard]] inline json::Object signature_of(const Hash& content, const SigningKey& key) {
  return {{"key", key.public_key()}, {"value", key.sign(content)}};
}

/// The key, if it has truly signed that.
[[nodiscard]] inline std::optional<std::string> signer_of(const Hash& content, const json::Value& signature) {
  std::string key = json::string_at(signature, "key");
  return is_signed(content, key, json::string_at(signature, "value")) ? std::optional(std::move(key))
                                                                      : std::nullopt;
}

}  // namespace bailiff::rules
