#pragma once

#include <filesystem>

#include "messages/wire.hpp"
#include "platform/text_file.hpp"

struct ssl_ctx_st;
struct x509_st;

// A cluster has an authority of its own, and trusts whoever it has signed for. A member's file is PEM: its
// key, its certificate, and the authority's certificate. The authority's file has its key and its
// certificate.
namespace bailiff::cluster {

/// Letters, digits, and `.-_` between them, up to 63 in all. So it is also a file's name.
[[nodiscard]] bool is_member_name(std::string_view name);

/// The text of a new authority's file.
[[nodiscard]] std::string new_authority(WallTime now);

/// The text of a new member's file. It lasts as long as the authority does.
[[nodiscard]] Fallible<std::string, FileError> new_member(const std::filesystem::path& authority_file,
                                                          const Member& member, WallTime now);

/// What a member proves itself with, and judges others by.
struct Credentials {
  Member self;
  /// TLS 1.3, in which both sides must show a certificate of the cluster's. Only a server's is accepted from
  /// the side that was dialled.
  std::shared_ptr<ssl_ctx_st> context;
};

/// Refuses a file that other members would, so that a mistake shows at the start.
[[nodiscard]] Fallible<Credentials, FileError> load_credentials(const std::filesystem::path& file);

/// Nothing if it is not a member's certificate.
[[nodiscard]] std::optional<Member> member_in(const x509_st& certificate);

}  // namespace bailiff::cluster
