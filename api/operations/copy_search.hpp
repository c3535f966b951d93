#pragma once

#include "api/exchange.hpp"
#include "rules/evidence/copies.hpp"

namespace bailiff::api {

/// A checkpoint, or an event about something else, that holds a copy of a resource's text.
struct CopyPlace {
  SubjectKey subject;
  std::string id;
};

struct CopiesFound {
  std::vector<CopyPlace> places;
  /// Of the strings, by which they can be found again once the text itself is erased.
  std::set<Hash> hashes;
};

/// Reads every checkpoint and every event's payload, a few at a time, so that commits go on meanwhile.
void find_copies(const Exchange& exchange, const std::set<std::string>& names,
                 std::shared_ptr<const rules::Copies> copies, std::function<void(CopiesFound)> then);

}  // namespace bailiff::api
