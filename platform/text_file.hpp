#pragma once

#include <filesystem>
#include <string>

#include "platform/fallible.hpp"

namespace bailiff {

/// Names the file, the cause and the remedy.
struct FileError {
  std::string message;
};

/// A file as people save it, as UTF-8 with no byte order mark and with LF for every line end.
///
/// A byte order mark decides the encoding. Without one the file is UTF-8, or else `encoding` if that is not
/// empty, so one folder may mix the two. The path `-` is standard input.
[[nodiscard]] Fallible<std::string, FileError> read_text_file(const std::filesystem::path& path,
                                                              const std::string& encoding,
                                                              std::size_t max_bytes);

}  // namespace bailiff
