#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace bailiff::gates {

struct Heading {
  std::int64_t level = 1;
  /// Its lines, counted from 0: the first, and the one after its last.
  std::size_t line = 0;
  std::size_t end = 0;
  std::string words;
};

/// One file, as lines of text.
struct Manuscript {
  std::string text;
  std::vector<Heading> headings;
  /// For a Word document, the paragraph that each line is of, counted from 1.
  std::vector<std::int64_t> paragraphs;
};

}  // namespace bailiff::gates
