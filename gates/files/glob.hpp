#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace bailiff::gates {

/// In natural order, so 2 comes before 10.
[[nodiscard]] std::vector<std::string> names_in(const std::filesystem::path& folder);

/// It has a wildcard, and is not the name of a file as it is.
[[nodiscard]] bool is_glob(const std::filesystem::path& path);

/// The folder before its first wildcard.
[[nodiscard]] std::filesystem::path fixed_part_of(const std::filesystem::path& glob);

/// In natural order. `**` is any number of folders. No wildcard leads into one that is hidden or is a link.
[[nodiscard]] std::vector<std::filesystem::path> matches_of(const std::filesystem::path& glob);

}  // namespace bailiff::gates
