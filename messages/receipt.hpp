#pragma once

#include "messages/names.hpp"
#include "platform/clock.hpp"
#include "platform/crypto.hpp"

namespace bailiff {

/// What the journal has entries about. The first two can be consumed.
BOOST_DEFINE_ENUM_CLASS(SubjectKind, handoff, event, session, token, budget, item, batch)

struct SubjectKey {
  SubjectKind kind = SubjectKind::handoff;
  std::int64_t key = 0;
};

/// How an effect outside the store stands. `calling` is `pending` with the one permitted call under way;
/// callers see both as `pending`.
BOOST_DEFINE_ENUM_CLASS(Effect, pending, calling, done, in_doubt)

struct Receipt {
  std::string id;
  std::string consumer;
  /// Of the result, or of the event's payload.
  Hash result_hash;
  Effect effect = Effect::done;
  WallTime recorded_at;
  /// Why a configured consumer's last call did not succeed, in our own words.
  std::string detail;
};
BOOST_DESCRIBE_STRUCT(Receipt, (), (id, consumer, result_hash, effect, recorded_at, detail))

}  // namespace bailiff
