#pragma once

#include "gates/files/choice.hpp"
#include "platform/text_file.hpp"

namespace bailiff::gates {

struct Search {
  /// Files and folders, as they were typed.
  std::vector<std::string> arguments;
  /// They are a gate's `from`, and so may be globs.
  bool has_globs = false;
  std::filesystem::path gate_file;
  /// Other files and folders that the command reads or writes. They need not exist.
  std::vector<std::filesystem::path> own_files;
  Patterns of_command;
  Patterns of_gate;
  /// Files that only a person can settle are left out, and not refused.
  bool skips_unsettled = false;
};

struct TextFiles {
  /// Each once: in the order of the arguments, and within a folder in natural order.
  std::vector<Spellings> files;
  /// As `left_out_of` gives it.
  std::string left_out;
};

/// Reads folders to any depth. An error may have several lines.
[[nodiscard]] Fallible<TextFiles, FileError> find_texts(const Search& search);

/// A file's path from the gate file's folder, however either was spelt.
[[nodiscard]] std::string id_of(const std::filesystem::path& file, const std::filesystem::path& gate_file);

/// What `kind_of` makes of a file. One that cannot be read goes by its name.
[[nodiscard]] FileKind kind_on_disk(const std::filesystem::path& file);

/// Whether `path` is in `folder`, at any depth, once all links are followed.
[[nodiscard]] bool lies_within(const std::filesystem::path& path, const std::filesystem::path& folder);

}  // namespace bailiff::gates
