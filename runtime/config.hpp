#pragma once

#include <filesystem>

#include "messages/route.hpp"
#include "platform/crypto.hpp"
#include "platform/processes.hpp"
#include "platform/text_file.hpp"
#include "rules/intake/events.hpp"

namespace bailiff {

inline constexpr std::string_view config_file_name = "bailiff.yaml";

struct Config {
  /// Absolute; empty if there is no config file.
  std::filesystem::path file;
  /// Where others reach this server, with no / at its end; empty if the config does not say.
  std::string public_url;
  /// Empty if it names none.
  std::filesystem::path ledger;
  std::vector<std::string> ledger_keys;
  /// In order of preference.
  std::vector<Route> routes;
  std::vector<Consumer> consumers;
  std::vector<Notice> notices;
  std::vector<Webhook> webhooks;
  rules::EventTypes event_types = rules::built_in_event_types();
  /// Equal for two configs that would do the same.
  Hash hash;

  /// For each route, a hash of whose questions it takes and where it sends them.
  [[nodiscard]] std::vector<Hash> destinations() const;
};

/// The nearest config file, in `folder` or above it.
[[nodiscard]] std::optional<std::filesystem::path> find_config(const std::filesystem::path& folder);

[[nodiscard]] Fallible<Config, FileError> load_config(const std::filesystem::path& file,
                                                      const std::string& encoding);

/// What is wrong with a webhook's secret, if anything.
[[nodiscard]] std::optional<std::string> why_no_secret(const Webhook& webhook, const Variables& variables);

/// A child runs in an empty folder, so an argument that starts with ./ or ../ is made absolute, from
/// `folder`.
[[nodiscard]] std::vector<std::string> anchored(std::vector<std::string> command,
                                                const std::filesystem::path& folder);

}  // namespace bailiff
