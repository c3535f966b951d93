#pragma once

#include "json/schema.hpp"
#include "messages/problem.hpp"

namespace bailiff {

inline constexpr std::size_t max_id_length = 400;

/// The shape of something that a person or a program writes for us: a request, a gate file or a config.
///
/// It is a JSON Schema with two additions. A declared member that is null counts as absent, unless its `type`
/// lists null. And a string whose `format` is `id` has 1 to 400 characters, none of them a control character.
class RequestSchema {
 public:
  explicit RequestSchema(json::Value schema);

  /// Removes the nulls from `request`, and returns its first mistake.
  [[nodiscard]] std::optional<Problem> admit(json::Value& request) const;

  [[nodiscard]] const json::Value& source() const { return source_; }

 private:
  json::Value source_;
  json::Schema compiled_;
};

}  // namespace bailiff
