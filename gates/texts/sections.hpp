#pragma once

#include <optional>

#include "gates/texts/manuscript.hpp"
#include "json/pattern.hpp"
#include "json/value.hpp"

// A file, as the texts that a gate asks about.
namespace bailiff::gates {

struct ReadingRules {
  std::string encoding;
  /// Split at the headings of this level, and of those above it; 0 for none.
  std::int64_t heading = 0;
  /// Or else at each line that this is found in.
  std::optional<json::Pattern> pattern;
  bool is_exact = false;

  [[nodiscard]] bool splits() const { return heading > 0 || pattern; }
};

struct Section {
  /// Empty for what comes before the first heading. No two of a file's are the same.
  std::string heading;
  std::string text;
  /// Pairs of a line of the text and the line of the file that it is, counted from the text's first line that
  /// is not blank. The lines between two pairs follow on from the first.
  std::vector<std::int64_t> lines;
};

struct Sections {
  std::vector<Section> all;
  /// The headings with nothing under them, which are no items.
  std::vector<std::string> bare_headings;
  /// The first line that would begin an item, if it were not within HTML or a fence.
  std::optional<std::int64_t> hidden_heading;
};

/// There is always at least one. `file` is for messages. Both throw BadInput.
[[nodiscard]] Sections sections_of(Manuscript manuscript, const ReadingRules& rules, const std::string& file);
[[nodiscard]] Sections read_sections(const std::string& file, const ReadingRules& rules);

}  // namespace bailiff::gates
