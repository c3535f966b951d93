#pragma once

#include <algorithm>
#include <string>
#include <vector>

#include "json/value.hpp"
#include "messages/names.hpp"

// How a question is put to a model's API. None of it changes a word of the question.
namespace bailiff {

/// A part of a request that some servers refuse, and that a call can do without.
BOOST_DEFINE_ENUM_CLASS(Feature, schema, system_role, max_tokens, max_completion_tokens, cache_mark)

/// The code of an attempt whose server refused that, and the other way round.
[[nodiscard]] std::string code_for(Feature refused);
[[nodiscard]] std::optional<Feature> feature_refused(std::string_view code);

/// What a route does about that, as a sentence.
[[nodiscard]] std::string_view way_around(Feature refused);

/// `lowered`: to what a cap leaves. `highest`: it has been raised as far as it may be.
BOOST_DEFINE_ENUM_CLASS(LimitKind, usual, lowered, highest)

struct Terms {
  std::int64_t output_limit = 0;
  LimitKind limit_kind = LimitKind::usual;
  /// It is above the route's own.
  bool is_raised = false;
  /// The cache's mark goes after this many parts of the context. None if there is too little to cache.
  std::optional<std::int64_t> shared_parts;
  std::vector<Feature> refused;
  bool is_batch = false;

  [[nodiscard]] bool lacks(Feature feature) const { return std::ranges::count(refused, feature) > 0; }
};
BOOST_DESCRIBE_STRUCT(Terms, (), (output_limit, limit_kind, is_raised, shared_parts, refused, is_batch))

[[nodiscard]] json::Array names_of(const std::vector<Feature>& features);
[[nodiscard]] std::vector<Feature> features_named(const json::Value& names);

[[nodiscard]] json::Object view_of(const Terms& terms);
[[nodiscard]] Terms terms_from(const json::Value& view);

/// The shape of a question's prompt, for those who plan a call and do not read its text.
struct Outline {
  /// Of its context.
  std::int32_t parts = 0;
  /// Its opening is what other questions are expected to begin with too: its instructions, and this many
  /// parts. These three are 0 if that is too short for a provider to cache.
  std::int32_t shared_parts = 0;
  std::int64_t opening_bytes = 0;
  /// A short hash.
  std::int64_t opening = 0;
};
BOOST_DESCRIBE_STRUCT(Outline, (), (parts, shared_parts, opening_bytes, opening))

}  // namespace bailiff
