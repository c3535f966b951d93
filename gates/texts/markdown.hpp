#pragma once

#include "gates/texts/manuscript.hpp"

namespace bailiff::gates {

struct Outline {
  /// As CommonMark has them. Those in code, a quotation, a list or front matter do not count.
  std::vector<Heading> headings;
  /// Lines that their writer may take for headings, in HTML or between tildes.
  std::vector<Heading> hidden;
};

[[nodiscard]] Outline markdown_outline(std::string_view text);

}  // namespace bailiff::gates
