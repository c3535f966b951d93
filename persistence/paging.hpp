#pragma once

#include "persistence/store.hpp"

// How a page of a list comes to cost the same however large the store is.
namespace bailiff {

inline constexpr std::int64_t most_rows_examined = 20000;

/// The next keys of a table, in one direction.
struct Stretch {
  std::int64_t after = 0;
  std::int64_t limit = 0;
  bool backwards = false;
};

/// A way through a table: some of its keys, among which are all that a filter lets through.
/// Both functions go from `from` to `until`, inclusive, in the list's direction.
struct Way {
  /// The key that has `most_rows_examined` before it, if any has. The way through every row needs none.
  std::function<std::optional<std::int64_t>(std::int64_t from, std::int64_t until)> stop;
  /// The keys that the filter lets through, up to the list's limit.
  std::function<std::vector<std::int64_t>(std::int64_t from, std::int64_t until)> keys;
};

/// Reads a page by the way that leads furthest within the rows that it may examine. `last` is the table's
/// last key. The ways that cost least to try come first.
[[nodiscard]] Listed read_page(std::span<const Way> ways, Stretch stretch, std::int64_t last);

}  // namespace bailiff
