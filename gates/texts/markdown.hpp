#pragma once

#include "gates/texts/manuscript.hpp"

namespace bailiff::gates {

/// As CommonMark has them. Those in code, a quotation, a list or front matter do not count.
[[nodiscard]] std::vector<Heading> markdown_headings(std::string_view text);

}  // namespace bailiff::gates
