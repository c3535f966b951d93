#pragma once

#include <filesystem>

#include "gates/texts/manuscript.hpp"

namespace bailiff::gates {

/// A line for each paragraph, as it would be with all tracked changes accepted. A note or a text box follows
/// the paragraph that has it. Comments, page headers and a table of contents are left out. It throws
/// BadInput.
[[nodiscard]] Manuscript read_docx(const std::filesystem::path& file);

}  // namespace bailiff::gates
