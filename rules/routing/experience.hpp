#pragma once

#include <map>
#include <set>

#include "messages/route.hpp"
#include "messages/work.hpp"

namespace bailiff::rules {

/// What other calls say of a route that has turned one question away as if for its key.
struct Witness {
  /// When the latest of the calls that were answered began.
  WallTime last_answered;
  /// It has answered, and since then has turned away only that question.
  bool blames_no_other = false;
};

/// What a route's calls have shown of its model, and of its provider's cache.
class Experience {
 public:
  /// Returns whether it tells of a refusal that was not known.
  bool learn(const Lesson& lesson);
  /// Takes in what an earlier process has stored, unless that is old, or about another model.
  void recall(const Refusals& stored, const Route& route, WallTime now);

  [[nodiscard]] const std::vector<Feature>& refused() const { return refused_; }
  /// The highest that an answer has needed; 0 if none has needed more than the route's own.
  [[nodiscard]] std::int64_t output_limit() const { return output_limit_; }
  [[nodiscard]] Witness witness_for(HandoffKey key) const;
  [[nodiscard]] std::int64_t most_tokens_in(const Outline& outline) const;

  /// Whether a running call is to put this opening in the cache. Another that began now would pay for that
  /// too.
  [[nodiscard]] bool is_filling(std::int64_t opening) const { return filling_.contains(opening); }
  void begin_call(HandoffKey key, std::int64_t opening, Instant now);
  /// `reached_at` is given if the provider has read the question.
  void end_call(HandoffKey key, std::optional<Instant> reached_at);

 private:
  struct Opening {
    Instant cached_until;
    std::int64_t most_tokens = INT64_MAX;
  };

  Opening& known(std::int64_t opening);

  std::vector<Feature> refused_;
  std::int64_t output_limit_ = 0;
  WallTime last_answered_;
  /// Up to two of those that it has turned away since.
  std::set<HandoffKey> forbidden_;
  std::map<std::int64_t, Opening> openings_;
  /// The opening of each running call that has one.
  std::map<HandoffKey, std::int64_t> running_;
  std::map<std::int64_t, HandoffKey> filling_;
};

/// What the end of an attempt's call shows. `outcome` has been vetted.
[[nodiscard]] Lesson lesson_of(const Route& route, const Dossier& dossier, const Attempt& attempt,
                               const Outcome& outcome);

/// What is stored of a route once this attempt has ended.
[[nodiscard]] Observation observed(const Observation& before, const Attempt& attempt, WallTime at);

}  // namespace bailiff::rules
