#pragma once

#include "messages/policy.hpp"

// Whether a reply says no in words, outside its output or without one. The tests are lexical, so they judge
// nothing, and they never make a verdict: they only keep a later pass from going unquestioned.
namespace bailiff::rules {

/// The words in which a gate's verdicts are given.
struct Vocabulary {
  VerdictRule rule;
  /// The verdicts that its contract lists. Empty if that allows any, or has been erased.
  json::Array listed;
  /// Its contract is the standard one, whose evidence comes before its verdict and is only of faults.
  bool is_standard = false;
};

/// Whether the prose around a positive output gives a negative verdict: after the verdict's key, at the
/// start of a line, or after a tag that closes around the output.
[[nodiscard]] bool contradicts_a_pass(std::string_view prose, const Vocabulary& vocabulary);

/// Whether a reply that cannot be used still shows a negative verdict outside its thinking: the verdict's key
/// is followed by a whole value that is not positive, or it has a negative word and no positive one, or a
/// line opens with a negative word as a sentence of its own. Under the standard contract, so does one that
/// breaks off after it has begun a piece of evidence.
[[nodiscard]] bool legibly_negative(std::string_view reply, const Vocabulary& vocabulary);

}  // namespace bailiff::rules
