#pragma once

#include <string_view>

// What a file is, as far as its name and its first bytes tell.
namespace bailiff::gates {

enum class FileKind {
  prose,
  /// Text that is not prose. It may be work, or a secret.
  other_text,
  hidden,
  /// An editor's backup or lock file.
  backup,
  /// What a system leaves in folders, and what is no file at all, such as a socket.
  litter,
  binary,
  /// The gate file, its context, the config, the data folder, or a report.
  own
};

/// Each report has one of these among its first bytes.
inline constexpr std::string_view page_report_mark = "<title>bailiff report</title>";
inline constexpr std::string_view junit_report_mark = R"(<testsuites name="bailiff">)";
inline constexpr std::string_view markdown_report_mark = "<!-- bailiff report -->";

/// How much of a file's start `kind_of` needs.
inline constexpr std::size_t head_bytes = 8192;

/// With no `head`, as for a folder, it goes by the name alone.
[[nodiscard]] FileKind kind_of(std::string_view name, std::string_view head = {});

/// Whether its first bytes could change what `kind_of` makes of its name.
[[nodiscard]] bool needs_its_head(std::string_view name);

[[nodiscard]] bool is_table(std::string_view name);
[[nodiscard]] bool is_word_document(std::string_view name);

}  // namespace bailiff::gates
