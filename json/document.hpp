#pragma once

#include <filesystem>

#include "json/items.hpp"
#include "platform/text_file.hpp"

namespace bailiff::json {

/// Reads a JSON, JSON Lines or YAML file. Its ending says which, or else its first character.
[[nodiscard]] Fallible<std::vector<Document>, FileError> read_documents(const std::filesystem::path& path,
                                                                        const std::string& encoding);

/// The same, an item at a time.
[[nodiscard]] std::optional<FileError> read_items(const std::filesystem::path& path,
                                                  const std::string& encoding, const TakeItem& take);

/// `file:line: message`, as compilers write it and editors follow it.
[[nodiscard]] FileError mistake_in(const std::filesystem::path& path, std::size_t line,
                                   std::string_view message);

}  // namespace bailiff::json
