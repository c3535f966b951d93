#pragma once

#include "platform/text.hpp"

namespace bailiff {

/// Any bytes as one line of text in HTML or XML, also within an attribute's quotes.
[[nodiscard]] inline std::string markup_escaped(std::string_view bytes) {
  std::string safe = text::printable(bytes);
  // XML has no way at all to write the last two.
  for (const auto& [mark, entity] : {std::pair("&", "&amp;"),
                                     {"<", "&lt;"},
                                     {">", "&gt;"},
                                     {"\"", "&quot;"},
                                     {"\xEF\xBF\xBE", "\uFFFD"},
                                     {"\xEF\xBF\xBF", "\uFFFD"}})
    safe = text::replaced(safe, mark, entity);
  return safe;
}

}  // namespace bailiff
