#pragma once

#include "messages/change.hpp"

// Finds what has been edited, lost or torn in a store. Each function returns one sentence for each fault.
namespace bailiff::rules {

/// Holds one handoff against its texts and against its own journal entries, given in order.
[[nodiscard]] std::vector<std::string> audit_handoff(const Dossier& dossier,
                                                     const std::vector<JournalEntry>& entries,
                                                     const StoreIdentity& store);

/// The part of that which holds a panel or a seat against its kin, if those were read.
[[nodiscard]] std::vector<std::string> audit_ties(const Handoff& handoff);

// The same, for the other subjects of the journal.
[[nodiscard]] std::vector<std::string> audit_event(const Event& event, std::string_view payload,
                                                   const std::vector<JournalEntry>& entries);
[[nodiscard]] std::vector<std::string> audit_session(const Session& session, std::string_view state,
                                                     const std::vector<JournalEntry>& entries);
[[nodiscard]] std::vector<std::string> audit_token(const Token& token,
                                                   const std::vector<JournalEntry>& entries);
[[nodiscard]] std::vector<std::string> audit_batch(const Batch& batch,
                                                   const std::vector<JournalEntry>& entries);
[[nodiscard]] std::vector<std::string> audit_item(const Item& item, const std::vector<JournalEntry>& entries);
[[nodiscard]] std::vector<std::string> audit_budget(const Budget& budget,
                                                    const std::vector<JournalEntry>& entries);

/// Follows the journal's chain through `entries`, and moves `head` to the last of them.
[[nodiscard]] std::vector<std::string> audit_chain(JournalHead& head,
                                                   const std::vector<JournalEntry>& entries);

}  // namespace bailiff::rules
