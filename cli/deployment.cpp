#include "cli/deployment.hpp"

#include <charconv>

#include <fmt/core.h>

#include "api/http_request.hpp"
#include "cli/connection.hpp"
#include "persistence/postgres_url.hpp"
#include "platform/log.hpp"
#include "platform/text.hpp"

namespace bailiff::cli {
namespace {

constexpr Millis glance = 100ms;
/// Long enough for a server that has just been killed to let go.
constexpr Millis patience_with_server = 2s;
/// Long enough for any other holder to finish its calls, and leave.
constexpr Millis patience_with_holder = 40s;

Descriptor lock(const DataFolder& folder, Descriptor (DataFolder::*try_once)() const, Millis patience) {
  for (Millis waited{}; waited < patience && !is_stop_asked(); waited += glance) {
    if (Descriptor held = (folder.*try_once)()) return held;
    if (waited == patience_with_server)
      log::info("waiting for {} to hand the data folder over", folder.holder());
    std::this_thread::sleep_for(glance);
  }
  throw Failure(Exit::bad_input, fmt::format("{} is held by {}, and a data folder has one server. Stop that, "
                                             "or name another folder with --data.",
                                             folder.path().string(), folder.holder()));
}

}  // namespace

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

FolderLocks::FolderLocks(const DataFolder& folder)
    : as_server(lock(folder, &DataFolder::try_server_lock, patience_with_server)),
      as_holder(lock(folder, &DataFolder::try_lock, patience_with_holder)) {}

}  // namespace bailiff::cli
