#pragma once

#include <boost/container/small_vector.hpp>

#include "state/record.hpp"

// One index leads to every record. It has only a short hash of each text, so it names candidates, and the
// record has the last word.
namespace bailiff::state {

/// What a term stands for. Each one's number is stored.
enum class Of {
  // These lead to places; a request key, to the number of a memo.
  handoff_id,
  fingerprint,
  resource,
  event_id,
  receipt_id,
  request_key,
  session_id,
  token_name,
  token_secret,
  budget_id,
  spend_id,
  item_name,
  // These are lists, of keys or of the numbers of effects and deliveries.
  state,
  gate,
  asked_in,
  event_type,
  events_in,
  open_effects,
  effects_in_doubt,
  effects_in,
  deliveries_to,
  /// By fingerprint, the handoffs that were carried a verdict or wait for one.
  copies,
  with_context,
  /// By the hash of a long string, the handoffs whose questions have it.
  sharers,
  items_at,
  open_batches,
  /// The places in line of the queued handoffs.
  line,
  // These lead from such a number to a place.
  effect,
  delivery,
};

[[nodiscard]] Term term_for(Of of, std::string_view text = {});
[[nodiscard]] Term term_for(Of of, std::int64_t number);

/// A posting, before its text is hashed. The text is the record's own.
struct Listing {
  Of of = Of::handoff_id;
  std::string_view text;
  std::int64_t key = 0;
  std::int64_t number = 0;

  [[nodiscard]] Posting posting() const {
    return {of < Of::effect ? term_for(of, text) : term_for(of, number), key};
  }
  auto operator<=>(const Listing&) const = default;
};
using Listings = boost::container::small_vector<Listing, 12>;

/// All that the index is to have for a record, in order.
[[nodiscard]] Listings listings_of(const Record& record);

/// `change` is 1 for a listing that is added, and -1 for one that is removed.
void count(Counts& counts, const Listing& listing, std::int64_t change);

}  // namespace bailiff::state
