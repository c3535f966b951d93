#include "cluster/certificates.hpp"

#include <algorithm>
#include <array>
#include <span>

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

#include "platform/random.hpp"

namespace bailiff::cluster {
namespace {

constexpr auto lifetime = std::chrono::days(3653);
/// For a member whose clock is behind.
constexpr Millis backdating = 24h;
constexpr std::size_t max_file_bytes = 65536;
constexpr std::size_t max_name_bytes = 63;

template <auto Free>
struct Deleter {
  void operator()(auto* object) const { Free(object); }
};
using Key = std::unique_ptr<EVP_PKEY, Deleter<EVP_PKEY_free>>;
using Certificate = std::unique_ptr<X509, Deleter<X509_free>>;
using Buffer = std::unique_ptr<BIO, Deleter<BIO_free>>;

void require(bool succeeded) {
  if (!succeeded) throw std::runtime_error("OpenSSL could not make a certificate. Check its configuration.");
}

struct Pem {
  Key key;
  std::vector<Certificate> certificates;
};

Fallible<Pem, FileError> read_pem(const std::filesystem::path& file) {
  const auto text = read_text_file(file, "", max_file_bytes);
  if (!text) return text.error();
  const auto open = [&] { return Buffer(BIO_new_mem_buf(text->data(), static_cast<int>(text->size()))); };
  // Or OpenSSL would wait for a passphrase on the terminal.
  const auto no_passphrase = [](char*, int, int, void*) { return -1; };
  Pem read{Key(PEM_read_bio_PrivateKey(open().get(), nullptr, no_passphrase, nullptr))};
  for (const Buffer rest = open();
       X509* next = PEM_read_bio_X509(rest.get(), nullptr, no_passphrase, nullptr);)
    read.certificates.emplace_back(next);
  const bool is_whole = read.key && !read.certificates.empty() &&
                        X509_check_private_key(read.certificates.front().get(), read.key.get()) == 1;
  ERR_clear_error();
  if (is_whole) return read;
  return FileError{
      fmt::format("{}: it does not hold a key and that key's certificate. Use a file that `bailiff "
                  "cluster init` wrote, whole and with no passphrase.",
                  file.string())};
}

std::string text_of(const Key& key, std::initializer_list<const X509*> certificates) {
  const Buffer out(BIO_new(BIO_s_mem()));
  require(PEM_write_bio_PrivateKey(out.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr) == 1);
  for (const X509* certificate : certificates) require(PEM_write_bio_X509(out.get(), certificate) == 1);
  char* bytes = nullptr;
  const auto size = BIO_get_mem_data(out.get(), &bytes);
  return {bytes, static_cast<std::size_t>(size)};
}

Key new_key() {
  Key key(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"));
  require(key != nullptr);
  return key;
}

time_t seconds_of(WallTime time) {
  return std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
}

/// It is yet to be given its end, and signed.
Certificate draft(const Key& key, const std::string& unit, const std::string& name, WallTime now) {
  Certificate made(X509_new());
  X509_NAME* subject = X509_get_subject_name(made.get());
  for (const auto& [field, text] : {std::pair(NID_organizationalUnitName, unit), {NID_commonName, name}}) {
    require(X509_NAME_add_entry_by_NID(subject, field, MBSTRING_UTF8,
                                       reinterpret_cast<const unsigned char*>(text.c_str()), -1, -1, 0) == 1);
  }
  require(X509_set_version(made.get(), X509_VERSION_3) == 1 && X509_set_pubkey(made.get(), key.get()) == 1 &&
          ASN1_INTEGER_set_uint64(X509_get_serialNumber(made.get()), SystemRandom().next() | 1U) == 1 &&
          ASN1_TIME_set(X509_getm_notBefore(made.get()), seconds_of(now - backdating)) != nullptr);
  return made;
}

void sign(X509& certificate, X509& issuer, const Key& issuers_key,
          std::initializer_list<std::pair<int, const char*>> extensions) {
  require(X509_set_issuer_name(&certificate, X509_get_subject_name(&issuer)) == 1);
  X509V3_CTX context;
  X509V3_set_ctx(&context, &issuer, &certificate, nullptr, nullptr, 0);
  for (const auto& [kind, value] : extensions) {
    const std::unique_ptr<X509_EXTENSION, Deleter<X509_EXTENSION_free>> extension(
        X509V3_EXT_conf_nid(nullptr, &context, kind, value));
    require(extension && X509_add_ext(&certificate, extension.get(), -1) == 1);
  }
  require(X509_sign(&certificate, issuers_key.get(), EVP_sha256()) > 0);
}

std::string field_of(const X509& certificate, int field) {
  std::array<char, 2 * max_name_bytes> text{};
  const int size =
      X509_NAME_get_text_by_NID(X509_get_subject_name(&certificate), field, text.data(), text.size());
  return {text.data(), static_cast<std::size_t>(std::max(size, 0))};
}

std::optional<std::string> why_untrusted(SSL_CTX& context, X509& certificate) {
  const std::unique_ptr<X509_STORE_CTX, Deleter<X509_STORE_CTX_free>> check(X509_STORE_CTX_new());
  require(X509_STORE_CTX_init(check.get(), SSL_CTX_get_cert_store(&context), &certificate, nullptr) == 1);
  if (X509_verify_cert(check.get()) == 1) return std::nullopt;
  return X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get()));
}

}  // namespace

bool is_member_name(std::string_view name) {
  const auto is_letter = [](char c) {
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9');
  };
  return !name.empty() && name.size() <= max_name_bytes && is_letter(name.front()) &&
         is_letter(name.back()) &&
         std::ranges::all_of(name, [&](char c) { return is_letter(c) || c == '.' || c == '-' || c == '_'; });
}

std::string new_authority(WallTime now) {
  const Key key = new_key();
  const Certificate made = draft(key, "authority", "bailiff cluster " + SystemRandom().hex(12), now);
  require(ASN1_TIME_set(X509_getm_notAfter(made.get()), seconds_of(now + lifetime)) != nullptr);
  sign(*made, *made, key,
       {{NID_basic_constraints, "critical,CA:TRUE,pathlen:0"},
        {NID_key_usage, "critical,keyCertSign"},
        {NID_subject_key_identifier, "hash"}});
  return text_of(key, {made.get()});
}

Fallible<std::string, FileError> new_member(const std::filesystem::path& authority_file, const Member& member,
                                            WallTime now) {
  const auto authority = read_pem(authority_file);
  if (!authority) return authority.error();
  X509& issuer = *authority->certificates.front();
  time_t today = seconds_of(now);
  if (X509_check_ca(&issuer) == 0 || X509_cmp_time(X509_get0_notAfter(&issuer), &today) <= 0) {
    return FileError{
        fmt::format("{}: it is not an authority, or has expired. Start a new one in another folder.",
                    authority_file.string())};
  }
  const Key key = new_key();
  const Certificate made = draft(key, std::string(name_of(member.kind)), member.name, now);
  require(X509_set1_notAfter(made.get(), X509_get0_notAfter(&issuer)) == 1);
  sign(*made, issuer, authority->key,
       {{NID_basic_constraints, "critical,CA:FALSE"},
        {NID_key_usage, "critical,digitalSignature"},
        {NID_ext_key_usage, member.kind == MemberKind::server ? "serverAuth,clientAuth" : "clientAuth"},
        {NID_authority_key_identifier, "keyid"}});
  return text_of(key, {made.get(), &issuer});
}

Fallible<Credentials, FileError> load_credentials(const std::filesystem::path& file) {
  const auto pem = read_pem(file);
  if (!pem) return pem.error();
  X509& own = *pem->certificates.front();
  const auto self = member_in(own);
  if (!self || pem->certificates.size() < 2) {
    return FileError{
        fmt::format("{}: it is not a member's file. Use the one that `bailiff cluster init` wrote for "
                    "this server or node, and keep the authority's elsewhere.",
                    file.string())};
  }
  const std::shared_ptr<SSL_CTX> context(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_3_VERSION);
  SSL_CTX_set_num_tickets(context.get(), 0);
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  for (const Certificate& authority : std::span(pem->certificates).subspan(1))
    X509_STORE_add_cert(SSL_CTX_get_cert_store(context.get()), authority.get());
  auto why = why_untrusted(*context, own);
  if (!why && (SSL_CTX_use_certificate(context.get(), &own) != 1 ||
               SSL_CTX_use_PrivateKey(context.get(), pem->key.get()) != 1))
    why = "OpenSSL does not accept its key";
  if (!why) return Credentials{*self, context};
  return FileError{
      fmt::format("{}: its certificate cannot be used: {}. Check this machine's clock, or make another "
                  "with `bailiff cluster init`.",
                  file.string(), *why)};
}

std::optional<Member> member_in(const X509& certificate) {
  const auto kind = named<MemberKind>(field_of(certificate, NID_organizationalUnitName));
  const std::string name = field_of(certificate, NID_commonName);
  return kind && is_member_name(name) ? std::optional(Member{name, *kind}) : std::nullopt;
}

}  // namespace bailiff::cluster
