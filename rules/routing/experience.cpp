#include "rules/routing/experience.hpp"

#include "rules/answers/reading.hpp"

namespace bailiff::rules {
namespace {

/// Then the server is tried again, as it may have been upgraded.
constexpr Millis time_to_remember = 24h;
/// Within the shortest time for which a provider keeps an entry.
constexpr Millis time_in_cache = 4min;
constexpr std::size_t most_openings = 1024;

}  // namespace

bool Experience::learn(const Lesson& lesson) {
  output_limit_ = std::max(output_limit_, lesson.output_limit);
  last_answered_ = std::max(last_answered_, lesson.answered.value_or(last_answered_));
  if (lesson.answered) forbidden_.clear();
  if (lesson.forbidden && forbidden_.size() < 2) forbidden_.insert(*lesson.forbidden);
  if (lesson.opening_tokens > 0) {
    std::int64_t& most = known(lesson.opening).most_tokens;
    most = std::min(most, lesson.opening_tokens);
  }
  if (!lesson.refused || std::ranges::count(refused_, *lesson.refused) > 0) return false;
  refused_.push_back(*lesson.refused);
  return true;
}

void Experience::recall(const Refusals& stored, const Route& route, WallTime now) {
  if (stored.provider == route.provider && stored.model == route.model && stored.at <= now &&
      now < stored.at + time_to_remember)
    refused_ = stored.features;
}

Witness Experience::witness_for(HandoffKey key) const {
  return {last_answered_, last_answered_ != WallTime() && forbidden_ == std::set{key}};
}

std::int64_t Experience::most_tokens_in(const Outline& outline) const {
  const auto found = openings_.find(outline.opening);
  return std::min(outline.opening_bytes, found != openings_.end() ? found->second.most_tokens : INT64_MAX);
}

void Experience::begin_call(HandoffKey key, std::int64_t opening, Instant now) {
  if (opening == 0) return;
  running_[key] = opening;
  if (known(opening).cached_until <= now) filling_.emplace(opening, key);
}

void Experience::end_call(HandoffKey key, std::optional<Instant> reached_at) {
  const auto call = running_.extract(key);
  if (!call) return;
  if (const auto filler = filling_.find(call.mapped()); filler != filling_.end() && filler->second == key)
    filling_.erase(filler);
  if (reached_at) known(call.mapped()).cached_until = *reached_at + time_in_cache;
}

// To forget one costs only a call that goes alone, and a larger reservation.
Experience::Opening& Experience::known(std::int64_t opening) {
  if (openings_.size() >= most_openings && !openings_.contains(opening)) openings_.clear();
  return openings_.try_emplace(opening, Opening{Instant::min()}).first->second;
}

Lesson lesson_of(const Route& route, const Dossier& dossier, const Attempt& attempt, const Outcome& outcome) {
  if (const auto* failure = std::get_if<Failure>(&outcome)) {
    return {.refused = feature_refused(failure->code),
            .was_read = !failure->usage.is_null(),
            .forbidden = failure->code == "bad_key" ? std::optional(dossier.handoff.key) : std::nullopt};
  }
  Lesson lesson{.was_read = true, .answered = attempt.claimed_at};
  const auto usage = usage_from(std::get<Answer>(outcome).usage);
  if (!attempt.terms || !usage) return lesson;
  if (usage->output > route.max_output_tokens && attempt.terms->limit_kind != LimitKind::lowered)
    lesson.output_limit = attempt.terms->output_limit;
  lesson.opening = dossier.handoff.outline.opening;
  if (lesson.opening == 0) return lesson;
  // Only a write shows that the server went by our mark, and no prose has eight bytes to a token. A reject
  // stands even if its server read only a part of the question.
  const std::int64_t cached = usage->cache_read + usage->cache_write;
  if (usage->cache_write > 0 && 8 * cached >= dossier.handoff.outline.opening_bytes) {
    lesson.opening_tokens = cached;
  } else if (usage->input >= floor_of_question(*dossier.texts)) {
    lesson.opening_tokens = usage->input;
  }
  return lesson;
}

Observation observed(const Observation& before, const Attempt& attempt, WallTime at) {
  const Provenance& provenance = attempt.provenance;
  Observation seen{provenance.route.value_or(""),
                   at,
                   std::string(name_of(attempt.status)),
                   attempt.code,
                   provenance.model,
                   before.refusals,
                   before.failures};
  // One that is handed over has yet to show how it ends.
  if (attempt.status != AttemptStatus::active)
    seen.failures = attempt.status == AttemptStatus::valid ? 0 : before.failures + 1;
  if (const auto feature = feature_refused(attempt.code); feature && attempt.terms) {
    seen.refusals = {attempt.terms->refused, at, provenance.provider, provenance.requested_model};
    seen.refusals.features.push_back(*feature);
  }
  return seen;
}

}  // namespace bailiff::rules
