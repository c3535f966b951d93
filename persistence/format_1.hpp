#pragma once

#include "state/tables.hpp"

namespace bailiff {

/// The rows of a query, with each column as text and a null as nothing.
using Format1Rows = std::vector<std::vector<std::optional<std::string>>>;

/// Makes today's records and index from the tables of store format 1, a page at a time.
///
/// The two databases had the same tables but for handoffs, so `select` must know a view `handoffs_1`. It has
/// the columns of PostgreSQL's `handoffs` and `states`, and `question_id`. A query's $1 and $2 are given to
/// `select`.
void convert_format_1(
    const std::function<Format1Rows(std::string_view sql, std::int64_t, std::int64_t)>& select,
    const std::function<void(const state::Writes&)>& write, const JournalHead& head, Losses* losses);

/// Format 1 asked about a text as it was saved, and under its name. These are the fingerprints that the same
/// file gives now, evened or exact. A reject with no question left gets a mark instead.
[[nodiscard]] std::vector<Hash> aliases_for(const Handoff& handoff, json::Value question);

/// What is left of them then, in the order in which it can be dropped.
inline constexpr std::array tables_of_format_1{
    "handoffs", "askers",  "receipts", "deliveries",   "events",   "sessions",   "submitted_checkpoints",
    "tokens",   "budgets", "spend",    "observations", "payloads", "checkpoints"};

}  // namespace bailiff
