#include "persistence/postgres/url.hpp"

#include <algorithm>

#include <libpq-fe.h>

#include "platform/text.hpp"

namespace bailiff {
namespace {

constexpr std::string_view durable_storage = "durable_storage=on";

struct Pieces {
  std::string_view scheme;
  /// `user` or `user:password`.
  std::optional<std::string_view> credentials;
  /// Hosts, ports and the database.
  std::string_view place;
  std::string_view query;
};

/// As libpq cuts it.
Pieces pieces_of(std::string_view url) {
  Pieces pieces{.scheme = url.substr(0, url.find("//") + 2)};
  url.remove_prefix(pieces.scheme.size());
  if (const auto end = url.find_first_of("@/"); end != std::string_view::npos && url[end] == '@') {
    pieces.credentials = url.substr(0, end);
    url.remove_prefix(end + 1);
  }
  pieces.place = url.substr(0, url.find('?'));
  pieces.query = url.substr(std::min(url.size(), pieces.place.size() + 1));
  return pieces;
}

}  // namespace

bool is_postgres_url(std::string_view text) {
  return text.starts_with("postgres://") || text.starts_with("postgresql://");
}

bool vouches_for_storage(std::string_view url) {
  return is_postgres_url(url) &&
         std::ranges::count(text::split(pieces_of(url).query, '&'), durable_storage) > 0;
}

std::string for_libpq(std::string_view url) {
  if (!vouches_for_storage(url)) return std::string(url);
  const std::string_view query = pieces_of(url).query;
  std::vector<std::string> parameters = text::split(query, '&');
  std::erase(parameters, durable_storage);
  return std::string(url.substr(0, url.size() - query.size() - (parameters.empty() ? 1 : 0))) +
         text::joined(parameters, "&");
}

bool is_sound_postgres_url(const std::string& url) {
  if (!is_postgres_url(url)) return false;
  // A password with a bare @ or / in it spills into the host, and one in the query into the user.
  const Pieces pieces = pieces_of(url);
  if (pieces.place.find('@') != std::string_view::npos ||
      pieces.credentials.value_or("").find("password=") != std::string_view::npos)
    return false;
  PQconninfoOption* options = PQconninfoParse(for_libpq(url).c_str(), nullptr);
  const bool parses = options != nullptr;
  PQconninfoFree(options);
  return parses;
}

std::string without_password(const std::string& url) {
  if (!is_sound_postgres_url(url)) return "postgres://…";
  const Pieces pieces = pieces_of(url);
  std::string shown(pieces.scheme);
  if (pieces.credentials) shown.append(pieces.credentials->substr(0, pieces.credentials->find(':'))) += '@';
  shown += pieces.place;
  char separator = '?';
  for (const std::string& parameter : text::split(pieces.query, '&')) {
    const std::string name = text::percent_decoded(parameter.substr(0, parameter.find('='))).value_or("");
    if (name.empty() || name.ends_with("password") || name.ends_with("secret")) continue;
    shown += separator + parameter;
    separator = '&';
  }
  return shown;
}

}  // namespace bailiff
