#pragma once

#include "state/tables.hpp"

// A long string is stored once, by its hash, however many questions hold it. In a stored question, its place
// is taken by a control character, which JSON cannot have, and that hash.
namespace bailiff::state {

struct Cut {
  /// Empty if it has no long string.
  std::string question;
  /// As JSON, and within the question that was cut.
  std::map<Hash, std::string_view> strings;
};

[[nodiscard]] Cut without_long_strings(std::string_view question);

/// One that is missing leaves a question that does not parse, which is damage like any other.
[[nodiscard]] std::string with_long_strings(std::string stored, Tables& tables);

/// Past every record's. The part there is the hash itself.
[[nodiscard]] Place place_of_shared(const Hash& hash);

}  // namespace bailiff::state
