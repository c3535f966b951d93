#pragma once

#include "rules/answers/legibility.hpp"

namespace bailiff::rules {

/// Where a text uses a gate's verdicts as whole words, in any letter case.
struct VerdictWords {
  bool has_positive = false;
  bool has_negative = false;
  // Where a negative one stands.
  bool starts_a_line = false;
  bool is_a_sentence = false;
  bool follows_the_key = false;
};

/// `key` is the name of the verdict's member, and may be empty.
[[nodiscard]] VerdictWords verdict_words_in(std::string_view text, std::string_view key,
                                            const Vocabulary& vocabulary);

}  // namespace bailiff::rules
