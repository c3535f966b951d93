#pragma once

#include "cli/commands.hpp"
#include "gates/questions.hpp"

namespace bailiff::cli {

/// Reads FILE and its texts. Their mistakes are thrown before anything can have been submitted.
/// With `check_grants`, a permission that no --grant allows is such a mistake.
[[nodiscard]] gates::Questions read_questions(const Options& options, const InputOptions& input,
                                              bool check_grants, bool keeps_columns = false);

}  // namespace bailiff::cli
