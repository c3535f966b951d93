#pragma once

#include "cli/connection.hpp"
#include "cli/inputs.hpp"

namespace bailiff::cli {

/// The cap that some arguments come to, each an amount of money, one of tokens, or `none`.
[[nodiscard]] Cap cap_in(const std::vector<std::string>& arguments);

[[nodiscard]] json::Value put_budget(Client& client, const std::string& session_id, const Cap& cap);

/// The sum of some sessions' accounts. It has a budget if there is only one.
[[nodiscard]] Account account_of(Client& client, const std::set<std::string>& sessions);

/// "$0.25 and 5000 tokens", from `{usd, tokens}`, with whichever of the two it has.
[[nodiscard]] std::string amount_text(const json::Value& amount);

/// What was spent between the two, if anything was or there is a cap.
void print_cost(const Account& before, const Account& after);

/// What `run` would ask and could cost. It changes nothing, and makes no store.
Exit dry_run(const Options& options, Place place, const InputOptions& input, const RunOptions& how);

}  // namespace bailiff::cli
