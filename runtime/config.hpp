#pragma once

#include <filesystem>

#include "messages/route.hpp"
#include "platform/crypto.hpp"
#include "platform/text_file.hpp"

namespace bailiff {

inline constexpr std::string_view config_file_name = "bailiff.yaml";

struct Config {
  /// Absolute; empty if there is no config file.
  std::filesystem::path file;
  /// In order of preference.
  std::vector<Route> routes;
  /// Equal for two configs that would run the same routes.
  Hash routes_hash;
};

/// The nearest config file, in `folder` or above it.
[[nodiscard]] std::optional<std::filesystem::path> find_config(const std::filesystem::path& folder);

[[nodiscard]] Fallible<Config, FileError> load_config(const std::filesystem::path& file,
                                                      const std::string& encoding);

}  // namespace bailiff
