#pragma once

#include "cli/commands.hpp"
#include "gates/questions.hpp"
#include "messages/route.hpp"

namespace bailiff::cli {

/// Reads FILE and its texts. Their mistakes are thrown before anything can have been submitted.
/// With `check_grants`, a permission that no --grant allows is such a mistake.
[[nodiscard]] gates::Questions read_questions(const Options& options, const InputOptions& input,
                                              bool check_grants, bool keeps_columns = false,
                                              std::shared_ptr<gates::Ledger> ledger = {});

/// Refuses classes of which two are put to one route first, as that would only agree with itself.
void check_judges_differ(const std::vector<std::string>& classes, const std::vector<Route>& routes);

}  // namespace bailiff::cli
