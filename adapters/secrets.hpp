#pragma once

#include "messages/route.hpp"
#include "platform/clock.hpp"
#include "platform/processes.hpp"

namespace bailiff {

// Keys and signing secrets, which come only from the variables that the config names.

/// Without the white space that a paste brings along; empty if the variable is not set.
[[nodiscard]] std::string secret_in(const Variables& variables, const std::string& name);

/// What is wrong with a key, if one is named.
[[nodiscard]] std::optional<std::string> why_no_key(const std::string& name, const Variables& variables);

/// What is wrong with the variable that a header names, if it names one.
[[nodiscard]] std::optional<std::string> why_no_header(const Header& header, const Variables& variables);

/// Whether it is printable ASCII, which can stand in a header.
[[nodiscard]] bool is_header_value(std::string_view value);

/// `text`, with `$name` wherever it had the value. A program or a server that fails often repeats its input.
[[nodiscard]] std::string without_secret(std::string text, std::string_view name, std::string_view value);

/// As that, for a model's own words. A short key that is only words, or a number, is a stand-in such as
/// "lm-studio", which it may well write.
[[nodiscard]] std::string without_key(std::string text, std::string_view name, std::string_view value);

/// What is wrong with a signing secret, if anything.
[[nodiscard]] std::optional<std::string> why_cannot_sign(const std::string& name, const Variables& variables);

/// The headers of a JSON POST that is signed as Standard Webhooks has it. The secret is sound.
[[nodiscard]] std::vector<std::string> signed_headers(std::string_view secret, const std::string& id,
                                                      WallTime now, std::string_view body);

}  // namespace bailiff
