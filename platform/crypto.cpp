#include "platform/crypto.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <memory>
#include <numeric>

#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>

#include "platform/ensure.hpp"
#include "platform/hash_stream.hpp"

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

// Each thread keeps its contexts, since setting one up costs more than a short hash.
Digest digest_of(std::string_view bytes) {
  thread_local const std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> context(EVP_MD_CTX_new(),
                                                                                EVP_MD_CTX_free);
  Digest digest{};
  ensure(EVP_DigestInit_ex(context.get(), sha256(), nullptr) == 1 &&
             EVP_DigestUpdate(context.get(), bytes.data(), bytes.size()) == 1 &&
             EVP_DigestFinal_ex(context.get(), digest.data(), nullptr) == 1,
         "OpenSSL provides SHA-256");
  return digest;
}

EVP_MAC_CTX* new_hmac_context() {
  static EVP_MAC* const algorithm = EVP_MAC_fetch(nullptr, "HMAC", nullptr);
  std::string name = "SHA256";
  const std::array settings{OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, name.data(), 0),
                            OSSL_PARAM_construct_end()};
  EVP_MAC_CTX* context = EVP_MAC_CTX_new(algorithm);
  ensure(context != nullptr && EVP_MAC_CTX_set_params(context, settings.data()) == 1,
         "OpenSSL provides HMAC");
  return context;
}

Digest hmac(std::string_view secret, std::string_view bytes) {
  thread_local const std::unique_ptr<EVP_MAC_CTX, void (*)(EVP_MAC_CTX*)> context(new_hmac_context(),
                                                                                  EVP_MAC_CTX_free);
  // To OpenSSL, a null key means the one from before.
  const auto data_of = [](std::string_view text) {
    return reinterpret_cast<const unsigned char*>(text.empty() ? "" : text.data());
  };
  Digest digest{};
  ensure(EVP_MAC_init(context.get(), data_of(secret), secret.size(), nullptr) == 1 &&
             EVP_MAC_update(context.get(), data_of(bytes), bytes.size()) == 1 &&
             EVP_MAC_final(context.get(), digest.data(), nullptr, digest.size()) == 1,
         "OpenSSL computes an HMAC");
  return digest;
}

}  // namespace

Hash hash_of(std::string_view bytes) {
  return with_hex(hash_prefix, digest_of(bytes));
}

PackedHash::PackedHash(const Hash& hash) {
  ensure(hash.size() == hash_prefix.size() + 2 * bytes_.size(), "a hash has 64 digits");
  const char* digits = hash.data() + hash_prefix.size();
  for (unsigned char& byte : bytes_) digits = std::from_chars(digits, digits + 2, byte, 16).ptr;
}

Hash PackedHash::text() const {
  return with_hex(hash_prefix, bytes_);
}

HashStream::HashStream() : context_(EVP_MD_CTX_new(), EVP_MD_CTX_free) {
  ensure(EVP_DigestInit_ex(context_.get(), sha256(), nullptr) == 1, "OpenSSL provides SHA-256");
}

void HashStream::add(std::string_view bytes) {
  ensure(EVP_DigestUpdate(context_.get(), bytes.data(), bytes.size()) == 1, "the hash is not finished");
}

Hash HashStream::finish() {
  Digest digest{};
  ensure(EVP_DigestFinal_ex(context_.get(), digest.data(), nullptr) == 1, "the hash is not finished");
  return with_hex(hash_prefix, digest);
}

std::int64_t short_hash_of(std::string_view bytes) {
  const Digest digest = digest_of(bytes);
  return std::accumulate(digest.begin(), digest.begin() + 6, std::int64_t{0},
                         [](std::int64_t bits, unsigned char byte) { return (bits << 8) | byte; }) >>
         1;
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
