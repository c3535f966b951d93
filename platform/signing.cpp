#include "platform/signing.hpp"

#include <array>
#include <memory>

#include <boost/algorithm/hex.hpp>
#include <openssl/err.h>
#include <openssl/evp.h>

#include "platform/ensure.hpp"

namespace bailiff {
namespace {

constexpr std::string_view public_prefix = "blf_public_";
constexpr std::size_t key_bytes = 32;
constexpr std::size_t signature_bytes = 64;

using KeyHandle = std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)>;
using SigningContext = std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)>;

/// Empty unless `text` is the prefix and that many bytes in lower-case hex.
std::string bytes_in(std::string_view text, std::string_view prefix, std::size_t size) {
  if (!text.starts_with(prefix) || text.size() != prefix.size() + 2 * size ||
      text.find_first_not_of("0123456789abcdef", prefix.size()) != std::string_view::npos)
    return {};
  return boost::algorithm::unhex(std::string(text.substr(prefix.size())));
}

const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

KeyHandle secret_handle(std::string_view bytes) {
  return {EVP_PKEY_new_raw_private_key(EVP_PKEY_ED25519, nullptr, unsigned_data(bytes), bytes.size()),
          EVP_PKEY_free};
}

}  // namespace

std::optional<SigningKey> SigningKey::from(std::string_view secret) {
  SigningKey key;
  key.bytes_ = bytes_in(secret, prefix, key_bytes);
  return key.bytes_.empty() ? std::nullopt : std::optional(key);
}

std::string SigningKey::public_key() const {
  std::array<unsigned char, key_bytes> bytes{};
  std::size_t size = bytes.size();
  ensure(EVP_PKEY_get_raw_public_key(secret_handle(bytes_).get(), bytes.data(), &size) == 1,
         "OpenSSL provides Ed25519");
  std::string key(public_prefix);
  boost::algorithm::hex_lower(bytes, std::back_inserter(key));
  return key;
}

std::string SigningKey::sign(std::string_view message) const {
  const SigningContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  std::array<unsigned char, signature_bytes> bytes{};
  std::size_t size = bytes.size();
  ensure(EVP_DigestSignInit(context.get(), nullptr, nullptr, nullptr, secret_handle(bytes_).get()) == 1 &&
             EVP_DigestSign(context.get(), bytes.data(), &size, unsigned_data(message), message.size()) == 1,
         "OpenSSL signs with Ed25519");
  std::string signature;
  boost::algorithm::hex_lower(bytes, std::back_inserter(signature));
  return signature;
}

bool is_public_key(std::string_view key) {
  return !bytes_in(key, public_prefix, key_bytes).empty();
}

bool is_signed(std::string_view message, std::string_view public_key, std::string_view signature) {
  const std::string key = bytes_in(public_key, public_prefix, key_bytes);
  const std::string given = bytes_in(signature, "", signature_bytes);
  if (key.empty() || given.empty()) return false;
  const KeyHandle handle(
      EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, nullptr, unsigned_data(key), key.size()), EVP_PKEY_free);
  const SigningContext context(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  const bool holds = handle &&
                     EVP_DigestVerifyInit(context.get(), nullptr, nullptr, nullptr, handle.get()) == 1 &&
                     EVP_DigestVerify(context.get(), unsigned_data(given), given.size(),
                                      unsigned_data(message), message.size()) == 1;
  ERR_clear_error();
  return holds;
}

}  // namespace bailiff
