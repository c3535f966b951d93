#pragma once

#include <filesystem>

#include "messages/route.hpp"
#include "platform/crypto.hpp"
#include "platform/text_file.hpp"
#include "rules/events.hpp"

namespace bailiff {

inline constexpr std::string_view config_file_name = "bailiff.yaml";

struct Config {
  /// Absolute; empty if there is no config file.
  std::filesystem::path file;
  /// In order of preference.
  std::vector<Route> routes;
  std::vector<Consumer> consumers;
  rules::EventTypes event_types = rules::built_in_event_types();
  /// Equal for two configs that would do the same.
  Hash hash;
};

/// The nearest config file, in `folder` or above it.
[[nodiscard]] std::optional<std::filesystem::path> find_config(const std::filesystem::path& folder);

[[nodiscard]] Fallible<Config, FileError> load_config(const std::filesystem::path& file,
                                                      const std::string& encoding);

/// A child runs in an empty folder, so an argument that starts with ./ or ../ is made absolute, from
/// `folder`.
[[nodiscard]] std::vector<std::string> anchored(std::vector<std::string> command,
                                                const std::filesystem::path& folder);

}  // namespace bailiff
