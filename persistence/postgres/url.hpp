#pragma once

#include <string>
#include <string_view>

namespace bailiff {

/// Whether it starts with `postgres://` or `postgresql://`.
[[nodiscard]] bool is_postgres_url(std::string_view text);

/// Whether libpq can read it, and will take no part of a password for something that its messages quote.
[[nodiscard]] bool is_sound_postgres_url(const std::string& url);

/// The URL as a message or a log may show it. Of one that is not sound, only the scheme is left.
[[nodiscard]] std::string without_password(const std::string& url);

}  // namespace bailiff
