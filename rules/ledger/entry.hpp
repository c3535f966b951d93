#pragma once

#include "messages/item.hpp"
#include "messages/problem.hpp"

// An entry of a ledger is one verdict, with its votes, or one appeal. It has no item's name and no input.
namespace bailiff::rules {

inline constexpr std::string_view ledger_format = "bailiff-ledger-1";

/// Says what is wrong with it, as far as that shows without its question.
[[nodiscard]] std::optional<Problem> check_entry(json::Value entry);

/// `decided` has a result. Its answers have no `output` if that was erased. A pass that is doubted is
/// flagged.
[[nodiscard]] json::Object entry_of(const Dossier& decided, const Docket& docket, bool is_doubted = false);

/// That of the ruling by which an item has this standing, and those of its appeals that have been heard. None
/// that has lost its output.
[[nodiscard]] json::Array entries_of(const Dossier& ruling, Standing standing, const Docket& docket);

/// The same in every store that the verdict has been carried to, whatever flags it has gained, and whether it
/// stands as an appeal or alone.
[[nodiscard]] Hash identity_of(const json::Value& entry);

/// Its one answer, or those of the seats that voted.
[[nodiscard]] std::vector<const json::Value*> answers_in(const json::Value& entry);

[[nodiscard]] bool has_discarded_negative(const json::Value& answer);

}  // namespace bailiff::rules
