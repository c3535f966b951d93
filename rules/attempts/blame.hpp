#pragma once

#include "rules/routing/experience.hpp"

// An adapter says what a reply was. Whose fault that is may depend on the attempt, and on other calls.
namespace bailiff::rules {

struct Circumstances {
  /// Said of this process.
  bool is_stopping = false;
  /// See `is_singled_out`.
  bool is_singled_out = false;
};

/// Whether the route has turned this question away as if for its key, and has answered another since. If
/// there has been no other to ask, it is enough that it did so twice, and answered the one before.
[[nodiscard]] bool is_singled_out(const Handoff& handoff, std::string_view route, const Witness& witness);

/// The outcome of a call over a route, under the name that it deserves.
[[nodiscard]] Outcome vetted(const Dossier& dossier, std::int64_t number, Outcome outcome,
                             Circumstances circumstances = {});

/// What a failure that has been vetted shows to be wrong with its route, if anything. Others
/// will read that, so it has nothing of the `question`.
[[nodiscard]] std::optional<Trouble> trouble_in(const Failure& failure, std::string_view question);

}  // namespace bailiff::rules
