#pragma once

#include "messages/calls.hpp"

// The lists that have filters. A page of one costs the same however large the store is.
namespace bailiff {

struct EventFilter {
  std::optional<std::string> type;
  std::optional<std::string> session_id;
  Limits limits;
  std::int64_t after = 0;
  std::int64_t limit = 100;
  /// Only those from outside that have not been pruned.
  bool with_payload = false;
};

struct EffectFilter {
  std::optional<Effect> effect;
  std::optional<std::string> consumer;
  std::optional<std::string> session_id;
  Limits limits;
  std::int64_t after = 0;
  std::int64_t limit = 100;
};

struct ItemFilter {
  std::optional<std::string> gate;
  std::optional<std::string> resource_id;
  bool with_gone = false;
  Limits limits;
  std::int64_t after = 0;
  std::int64_t limit = 100;
};

/// One page of a list. A page looks at only so many records, so that it holds up no commit. It may therefore
/// be short, or empty, before the list's end. A record that is damaged is in every list that looks at it.
struct Listed {
  std::vector<std::int64_t> keys;
  /// Where the next page begins, if there may be one.
  std::optional<std::int64_t> resume_after;
};

namespace state {

class WorkingSet;

inline constexpr std::int64_t most_records_examined = 2000;

[[nodiscard]] Listed list(WorkingSet& set, const HandoffFilter& filter);
[[nodiscard]] Listed list(WorkingSet& set, const EventFilter& filter);
[[nodiscard]] Listed list(WorkingSet& set, const ItemFilter& filter);
/// The numbers of the receipts whose effect is not done.
[[nodiscard]] Listed list(WorkingSet& set, const EffectFilter& filter);

/// The keys of the queued handoffs, by their places in line. It resumes after such a place.
[[nodiscard]] Listed line(WorkingSet& set, std::int64_t after, std::int64_t limit);

[[nodiscard]] OpenEffect open_effect(WorkingSet& set, std::int64_t number);
[[nodiscard]] std::vector<Delivery> deliveries(WorkingSet& set, std::string_view consumer, std::int64_t after,
                                               std::int64_t limit);

}  // namespace state
}  // namespace bailiff
