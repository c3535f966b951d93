#pragma once

#include "messages/work.hpp"

namespace bailiff {

/// What a model said, whichever provider it came through. Its thinking has been left behind.
struct ModelReply {
  enum class End { whole, truncated, refused, other };

  End end = End::whole;
  /// The provider's word for why it stopped.
  std::string stop_reason;
  std::string text;
  /// See Answer.
  std::string superseded;
  std::optional<std::string> model;
  std::optional<std::string> response_id;
  json::Value usage;
};

/// A provider's JSON; null if it is not that. A model may stop inside a character, so what is not text
/// becomes a control character, which spoils only an output that it is in.
[[nodiscard]] json::Value read_envelope(std::string_view body);

/// The member `name`, if it is fit to stand in provenance.
[[nodiscard]] std::optional<std::string> label_at(const json::Value& value, std::string_view name);

/// A count of tokens that no sum can overflow with; 0 if it is not given.
[[nodiscard]] std::int64_t tokens_at(const json::Value& counts, std::string_view name);

/// An attempt's usage, from a `usage` of Anthropic's, which counts cached input apart.
[[nodiscard]] json::Value anthropic_usage(const json::Value& usage);

/// The blocks of type `text`, joined.
[[nodiscard]] std::string text_in(const json::Value& blocks);

[[nodiscard]] ModelReply::End anthropic_end(std::string_view stop_reason);

/// An answer, or else a failure that names what is wrong with the reply. None is ever a verdict.
[[nodiscard]] Outcome outcome_of(ModelReply reply);

}  // namespace bailiff
