#include "platform/crypto.hpp"

#include <algorithm>
#include <array>

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>

#include "platform/ensure.hpp"

namespace bailiff {
namespace {

constexpr std::string_view hash_prefix = "sha256:";
using Digest = std::array<unsigned char, 32>;

// Fetched once: OpenSSL 3 would otherwise look the algorithm up, under a lock, for every hash.
const EVP_MD* sha256() {
  static const EVP_MD* const algorithm = EVP_MD_fetch(nullptr, "SHA256", nullptr);
  return algorithm;
}

std::string with_hex(std::string_view prefix, const Digest& digest) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text(prefix.size() + 2 * digest.size(), '\0');
  auto next = std::ranges::copy(prefix, text.begin()).out;
  for (const unsigned char byte : digest) {
    *next++ = digits[byte >> 4];
    *next++ = digits[byte & 15];
  }
  return text;
}

Digest hmac(std::string_view secret, std::string_view bytes) {
  Digest digest{};
  ensure(HMAC(sha256(), secret.data(), static_cast<int>(secret.size()),
              reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data(),
              nullptr) != nullptr,
         "OpenSSL provides HMAC");
  return digest;
}

}  // namespace

Hash hash_of(std::string_view bytes) {
  Digest digest{};
  ensure(EVP_Digest(bytes.data(), bytes.size(), digest.data(), nullptr, sha256(), nullptr) == 1,
         "OpenSSL provides SHA-256");
  return with_hex(hash_prefix, digest);
}

std::string id_from(std::string_view prefix, const Hash& hash) {
  return std::string(prefix).append(hash, hash_prefix.size(), 32);
}

std::string hmac_of(std::string_view secret, std::string_view bytes) {
  return with_hex({}, hmac(secret, bytes));
}

std::string base64_hmac_of(std::string_view secret, std::string_view bytes) {
  const Digest digest = hmac(secret, bytes);
  std::array<unsigned char, 2 * sizeof digest> text{};
  return {text.begin(), text.begin() + EVP_EncodeBlock(text.data(), digest.data(), sizeof digest)};
}

std::optional<std::string> from_base64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const int size =
      EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                      reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  if (size < 3) return std::nullopt;
  // OpenSSL decodes the padding too, as zeros.
  bytes.resize(size - (text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0));
  return bytes;
}

bool same_secret(std::string_view a, std::string_view b) {
  return a.size() == b.size() && CRYPTO_memcmp(a.data(), b.data(), a.size()) == 0;
}

}  // namespace bailiff
