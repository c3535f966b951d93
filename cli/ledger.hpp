#pragma once

#include "cli/asking.hpp"
#include "cli/connection.hpp"
#include "gates/ledger.hpp"

// The ledger and the keys that a command was given, and its calls about them.
namespace bailiff::cli {

/// Null if neither the options nor the config name one.
[[nodiscard]] std::shared_ptr<gates::Ledger> ledger_of(const Options& options, const Place& place);

/// Those of the environment outrank the config's, which whoever may commit could change.
[[nodiscard]] std::vector<std::string> trusted_keys(const Place& place);
[[nodiscard]] std::optional<SigningKey> signing_key();

/// Brings in the rejects that the ledger has on these questions at other gates, so that to rename a gate
/// file buys no clean pass in a fresh clone either.
void carry_other_gates_rejects(Client& client, gates::Questions& questions);

/// Adds each verdict that it lacks.
void bring_ledger_up_to_date(Client& client, const gates::Questions& questions,
                             const std::optional<SigningKey>& key);

/// The same after Ctrl-C, as a CI job that is cancelled loses its store.
void save_after_a_stop(const Options& options, const gates::Questions& questions,
                       const std::optional<SigningKey>& key);

/// As `check` reports it.
[[nodiscard]] json::Object audit_of(const gates::Ledger& ledger);

}  // namespace bailiff::cli
