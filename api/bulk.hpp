#pragma once

#include "api/table/operation.hpp"

namespace bailiff::api {

/// The most that a reply may hold, whatever the size of its request.
enum class Bulk {
  none,
  /// An output, a payload or a lease: as a rule, up to 1 MiB.
  result,
  /// Many of those.
  batch_of_results,
  /// A question, of up to 8 MiB.
  question,
  /// A list, of about 16 MiB.
  page,
  /// Many questions or pages.
  batch_of_pages
};

/// What a call asks of the memory for replies.
struct Load {
  Bulk bulk = Bulk::none;
  bool writes = false;
  bool waits = false;
};

[[nodiscard]] Bulk bulk_of(const Operation& operation);

/// For a batch, that of its calls together. `body` need not be valid.
[[nodiscard]] Load load_of(const Operation& operation, const json::Value& body);

/// A long poll whose reply may be large, as two calls. Many may wake at once, and must then take turns.
struct SplitWait {
  /// Waits for the same thing, and has a small reply.
  json::Value wait;
  /// Has the reply that was asked for, and does not wait once `wait` has ended.
  json::Value read;
};

/// Nothing for any other call, or for one that is not valid.
[[nodiscard]] std::optional<SplitWait> split_wait(const Operation& operation, const json::Value& body);

/// Whether the reply to `wait` is the reply to the whole call, as a refusal or an empty list is.
[[nodiscard]] bool leaves_nothing_to_read(const Response& waited);

}  // namespace bailiff::api
