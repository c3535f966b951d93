#include "adapters/secrets.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "platform/crypto.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

/// A shorter value is a setting such as "1", and hiding it would garble the text.
constexpr std::size_t shortest_secret = 8;
constexpr std::size_t shortest_real_key = 20;

std::optional<std::string> signing_key(std::string_view secret) {
  constexpr std::string_view prefix = "whsec_";
  return from_base64(secret.substr(secret.starts_with(prefix) ? prefix.size() : 0));
}

}  // namespace

std::string secret_in(const Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found != variables.end() ? std::string(text::trimmed(found->second)) : std::string();
}

std::optional<std::string> why_no_key(const std::string& name, const Variables& variables) {
  if (name.empty()) return std::nullopt;
  const std::string key = secret_in(variables, name);
  if (key.empty())
    return fmt::format("The variable {} is not set. Put the key in it, and start bailiff again.", name);
  if (std::ranges::all_of(key, [](char letter) { return letter > ' ' && letter <= '~'; }))
    return std::nullopt;
  return fmt::format(
      "The variable {} holds a space, a line break or a letter that no key has. Copy the key again.", name);
}

std::optional<std::string> why_no_header(const Header& header, const Variables& variables) {
  if (header.variable.empty()) return std::nullopt;
  const std::string value = secret_in(variables, header.variable);
  if (value.empty())
    return fmt::format(
        "The variable {} is not set. Put in it the value of the header {}, and start bailiff again.",
        header.variable, header.name);
  if (is_header_value(value)) return std::nullopt;
  return fmt::format(
      "The variable {} holds a line break, or a letter that no header has. Copy its value again.",
      header.variable);
}

bool is_header_value(std::string_view value) {
  return std::ranges::all_of(value, [](char letter) { return letter >= ' ' && letter <= '~'; });
}

std::string without_secret(std::string text, std::string_view name, std::string_view value) {
  if (value.size() < shortest_secret || text.find(value) == std::string::npos) return text;
  return text::replaced(text, value, fmt::format("${}", name));
}

std::string without_key(std::string text, std::string_view name, std::string_view value) {
  const auto has = [&](const auto& test) { return std::ranges::any_of(value, test); };
  const bool is_no_word =
      has([](unsigned char one) { return std::isalpha(one) != 0; }) &&
      has([](unsigned char one) { return std::isalpha(one) == 0 && one != '-' && one != '_'; });
  if (value.size() < shortest_real_key && !is_no_word) return text;
  return without_secret(std::move(text), name, value);
}

std::optional<std::string> why_cannot_sign(const std::string& name, const Variables& variables) {
  if (name.empty() || signing_key(secret_in(variables, name))) return std::nullopt;
  return fmt::format(
      "The variable {0} must hold the signing secret, as whsec_ and base64: export {0}=whsec_$(openssl rand "
      "-base64 32)",
      name);
}

std::vector<std::string> signed_headers(std::string_view secret, const std::string& id, WallTime now,
                                        std::string_view body) {
  const std::int64_t timestamp = std::chrono::floor<std::chrono::seconds>(now).time_since_epoch().count();
  return {"Content-Type: application/json", "webhook-id: " + id,
          fmt::format("webhook-timestamp: {}", timestamp),
          "webhook-signature: v1," +
              base64_hmac_of(signing_key(secret).value(), fmt::format("{}.{}.{}", id, timestamp, body))};
}

}  // namespace bailiff
