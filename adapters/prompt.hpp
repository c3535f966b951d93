#pragma once

#include "messages/work.hpp"

namespace bailiff {

/// A question in words. It depends on the question alone, so every route and attempt gets the same.
struct Prompt {
  /// All of the question but its input.
  std::string instructions;
  /// The input, between two markers that it cannot contain.
  std::string subject;
};

enum class SubjectPlace { next_message, below };

[[nodiscard]] Prompt render_prompt(const json::Value& question, const Hash& fingerprint,
                                   SubjectPlace place = SubjectPlace::next_message);

}  // namespace bailiff
