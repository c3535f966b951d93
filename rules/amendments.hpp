#pragma once

#include "messages/calls.hpp"
#include "rules/standing/submit.hpp"

// For each write that begins with a read: what to read, and what to make of it. A decision is made again if
// another change comes between its read and its commit.
namespace bailiff::rules {

[[nodiscard]] Lookup lookup_for(const Amend& call);
[[nodiscard]] Expected<Decision> decide(const Amend& call, const Found& found, const StoreIdentity& store,
                                        WallTime now);

[[nodiscard]] Lookup lookup_for(const Submit& call);
[[nodiscard]] Expected<Decision> decide(const Submit& call, const Found& found, const Court& court,
                                        WallTime now);

}  // namespace bailiff::rules
