#pragma once

#include "messages/work.hpp"

namespace bailiff {

/// A question in words. It depends on the question alone, so every route and attempt gets the same. What a
/// gate's questions share comes first, as a provider caches only an opening.
struct Prompt {
  /// All of the question but its input.
  std::string instructions;
  /// One for each part. Each of these, and the subject, is between two markers that it cannot contain.
  std::vector<std::string> context;
  std::string subject;

  /// The context and the subject.
  [[nodiscard]] std::string message() const;
};

[[nodiscard]] Prompt render_prompt(const json::Value& question, const Hash& fingerprint);

}  // namespace bailiff
