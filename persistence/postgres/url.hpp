#pragma once

#include <string>
#include <string_view>

namespace bailiff {

/// Whether it starts with `postgres://` or `postgresql://`.
[[nodiscard]] bool is_postgres_url(std::string_view text);

/// Whether it has `durable_storage=on`, by which its owner says that commits last without the server's fsync.
[[nodiscard]] bool vouches_for_storage(std::string_view url);

/// Without that parameter, which is ours.
[[nodiscard]] std::string for_libpq(std::string_view url);

/// Whether libpq can read it, and will take no part of a password for something that its messages quote.
[[nodiscard]] bool is_sound_postgres_url(const std::string& url);

/// The URL as a message or a log may show it. Of one that is not sound, only the scheme is left.
[[nodiscard]] std::string without_password(const std::string& url);

}  // namespace bailiff
