#include "cli/deployment.hpp"

#include <charconv>

#include <fmt/core.h>

#include "api/http/request.hpp"
#include "cli/connection.hpp"
#include "persistence/postgres/url.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {

cluster::Credentials credentials_in(const std::string& file, MemberKind kind) {
  const std::string_view wanted = name_of(kind);
  const std::string remedy = fmt::format("`bailiff cluster init --{}s NAME` makes one.", wanted);
  if (file.empty())
    throw Failure(Exit::bad_input,
                  fmt::format("A {} needs its certificate: --cluster-cert FILE. {}", wanted, remedy));
  auto credentials = cluster::load_credentials(file);
  if (!credentials) throw Failure(Exit::bad_input, credentials.error().message);
  if (credentials->self.kind == kind) return std::move(*credentials);
  throw Failure(Exit::bad_input, fmt::format("{}: it is a {}'s certificate, and this needs a {}'s. {}", file,
                                             name_of(credentials->self.kind), wanted, remedy));
}

std::string address_in(std::string_view option, std::string_view argument, bool is_to_listen) {
  std::string address = as_text(std::string(text::trimmed(argument)));
  const auto [host, digits] = api::split_authority(address);
  std::uint16_t port = 0;
  const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), port);
  const bool is_host =
      !host.empty() && host.find_first_of(address.starts_with('[') ? "/@ " : "/@ :") == std::string::npos;
  if (is_host && error == std::errc() && end == digits.data() + digits.size() && (port > 0 || is_to_listen))
    return address;
  throw Failure(Exit::bad_input,
                fmt::format("{} takes HOST:PORT, such as 10.0.0.5:7434, and not '{}'.", option, address));
}

void check_store_url(std::string_view option, const std::string& url) {
  if (is_postgres_url(url) && is_sound_postgres_url(url)) return;
  throw Failure(
      Exit::bad_input,
      fmt::format("{} takes a URL such as postgres://USER@HOST/DATABASE, with any @, /, %, ? or space in a "
                  "name or password percent-encoded. A SQLite store's folder is named with --data.",
                  option));
}

FolderLocks lock_folder(const DataFolder& folder) {
  try {
    return FolderLocks(folder, is_stop_asked);
  } catch (const FolderLocks::Held& held) {
    throw Failure(Exit::bad_input,
                  fmt::format("{} Stop that, or name another folder with --data.", held.what()));
  }
}

}  // namespace bailiff::cli
