#include "rules/attempts/batches.hpp"

#include "json/write.hpp"

namespace bailiff::rules {
namespace {

/// No provider promises to list a batch at once.
constexpr Millis time_to_be_listed = 1min;
/// After this, one look is enough.
constexpr Millis age_beyond_doubt = 24h;

}  // namespace

Hash destination_of(const Route& route) {
  const std::string_view url = std::string_view(route.url).substr(0, route.url.find_last_not_of('/') + 1);
  return json::hash_of_array({name_of(route.kind), url});
}

Step<Batch> open_batch(std::string id, const Route& route, std::vector<BatchEntry> entries, std::int64_t room,
                       WallTime now) {
  return move_batch({.id = std::move(id),
                     .route = route.name,
                     .destination = destination_of(route),
                     .room = room,
                     .entries = std::move(entries)},
                    BatchStage::opened, now);
}

Step<Batch> move_batch(Batch batch, BatchStage stage, WallTime now) {
  batch.stage = stage;
  batch.changed_at = now;
  if (stage == BatchStage::closed) batch.entries.clear();
  json::Object facts = batch_facts(batch);
  return step_to(std::move(batch), std::string("batch_").append(name_of(stage)), std::move(facts), {now});
}

json::Object batch_facts(const Batch& batch) {
  json::Object facts{{"route", batch.route}, {"stage", name_of(batch.stage)}};
  if (!batch.entries.empty()) facts["requests"] = std::ssize(batch.entries);
  if (!batch.provider_id.empty()) facts["provider_id"] = batch.provider_id;
  return facts;
}

bool is_running(const BatchEntry& entry, const Handoff& handoff) {
  return handoff.active_attempt() != nullptr && handoff.active_attempt()->id == entry.attempt_id;
}

bool is_news(const BatchEntry& entry, const Handoff& handoff, const Outcome& outcome) {
  if (is_running(entry, handoff)) return true;
  if (handoff.pruned || entry.number > std::ssize(handoff.attempts)) return false;
  const Attempt& attempt = handoff.attempt(entry.number);
  const auto* failure = std::get_if<Failure>(&outcome);
  return attempt.id == entry.attempt_id && !attempt.answer &&
         (failure == nullptr || !failure->partial_reply.empty());
}

bool was_never_bought(const Batch& batch, Millis sought, WallTime now) {
  return sought >= time_to_be_listed || now - batch.changed_at >= age_beyond_doubt;
}

Failure never_sent() {
  return {.blame = Blame::runtime,
          .code = "not_sent",
          .detail = "Its batch never reached the provider.",
          .is_free = true};
}

Failure turned_away(Failure failure) {
  if (failure.blame == Blame::call) {
    const bool may_pass = failure.code != "request_rejected" && failure.code != "malformed_reply";
    failure.code = may_pass ? "not_ready" : "bad_setting";
    failure.detail =
        "The batch was not taken. " + failure.detail +
        (may_pass ? "" : " If the server has no batches for this model, remove the judge's batch.");
    failure.patience = may_pass ? 2 : 0;
    failure.blame = Blame::route;
  }
  failure.partial_reply.clear();
  failure.suspects.clear();
  failure.is_doubtful = false;
  failure.is_free = true;
  return failure;
}

Overflow overflow_of(const Batch& batch, bool was_alone, std::string diagnostics) {
  const std::int64_t size = std::ssize(batch.entries);
  Overflow overflow{was_alone        ? (size + 1) / 2
                    : batch.room > 0 ? batch.room
                                     : most_batch_requests,
                    {.blame = Blame::terms,
                     .code = "batch_too_large",
                     .detail = "The provider's queue had no room for its batch, so it goes in a later one.",
                     .diagnostics = std::move(diagnostics),
                     .is_free = true}};
  if (was_alone && size == 1) {
    overflow.failure.blame = Blame::route;
    overflow.failure.detail =
        "The provider's queue for batches has no room even for one question. Wait for the account's other "
        "batches to end. If it has none, split the text, or remove the judge's batch.";
  }
  return overflow;
}

std::int64_t room_after_success(const Batch& batch) {
  return 2 * batch.room <= most_batch_requests ? 2 * batch.room : 0;
}

}  // namespace bailiff::rules
