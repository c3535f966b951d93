#pragma once

#include "messages/handoff.hpp"
#include "messages/work.hpp"
#include "rules/answers/verdict.hpp"

namespace bailiff::rules {

inline constexpr std::size_t max_output_bytes = std::size_t{1} << 20;

struct Assessment {
  AnswerNote note;
  /// Why it is invalid, in the contract's words and never the reply's. None if it is valid.
  std::vector<std::string> reasons;
  /// The first reason, as a stable word.
  std::string code;
  /// What came beside the output holds forbidden text, and must not be stored either.
  bool leaks = false;
  /// If it is valid: the output, as JSON in the worker's order, and its verdict.
  std::string output;
  Verdict verdict;
  /// Where it quotes what is not in the input.
  std::vector<std::string> unverified_quotes;
};

/// Decides whether `answer` is valid for this attempt. The same arguments always give the same assessment.
[[nodiscard]] Assessment assess(const Dossier& dossier, const Attempt& attempt, const Answer& answer);

/// That of its output, or of its bytes if it has none.
[[nodiscard]] Hash hash_of_reply(std::string_view reply);

/// What may be kept of a reply that was cut off.
[[nodiscard]] AnswerNote note_of_partial(std::string_view reply, const Dossier& dossier);

[[nodiscard]] std::vector<std::string> forbidden_text_of(const Texts& texts);

}  // namespace bailiff::rules
