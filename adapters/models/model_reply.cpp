#include "adapters/models/model_reply.hpp"

#include <fmt/core.h>

#include "json/parse.hpp"
#include "messages/spend.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

constexpr std::size_t max_label_bytes = 400;

using Flaw = std::pair<std::string, std::string>;

std::optional<Flaw> flaw_in(const ModelReply& reply) {
  using enum ModelReply::End;
  if (reply.end == refused) return Flaw{"refused", "The model refused to answer, or a filter stopped it."};
  if (reply.end == truncated)
    return Flaw{
        "truncated",
        "The reply was cut off at its limit. Raise the judge's max_output_tokens, or the model's context."};
  if (reply.end == other) {
    return Flaw{"unexpected_stop", fmt::format("The model stopped before it had answered: {}.",
                                               text::head(reply.stop_reason, 60))};
  }
  if (text::trimmed(reply.text).empty()) return Flaw{"empty_reply", "The model's reply was empty."};
  return std::nullopt;
}

std::string with_stand_ins(std::string_view body) {
  constexpr std::string_view stand_in = "\\u001a";
  const std::string text = text::first_invalid(body)
                               ? text::replaced(text::repaired(body), "\uFFFD", stand_in)
                               : std::string(body);
  const auto is_whole = [](std::string_view escapes) {
    return json::parse(fmt::format("\"{}\"", escapes)).has_value();
  };
  std::string kept;
  for (std::string_view rest = text; !rest.empty();) {
    std::size_t size = rest.starts_with('\\') ? 2 : rest.find('\\');
    const bool is_escape = rest.starts_with("\\u");
    if (is_escape) size = !is_whole(rest.substr(0, 6)) && is_whole(rest.substr(0, 12)) ? 12 : 6;
    kept += is_escape && !is_whole(rest.substr(0, size)) ? stand_in : rest.substr(0, size);
    rest.remove_prefix(std::min(size, rest.size()));
  }
  return kept;
}

}  // namespace

json::Value read_envelope(std::string_view body) {
  auto value = json::parse(body, json::max_wrapped_depth);
  if (!value) value = json::parse(with_stand_ins(body), json::max_wrapped_depth);
  return value ? std::move(*value) : json::Value();
}

std::optional<std::string> label_at(const json::Value& value, std::string_view name) {
  std::string label = json::string_at(value, name);
  if (label.empty() || label.size() > max_label_bytes || text::has_control_character(label))
    return std::nullopt;
  return label;
}

std::int64_t tokens_at(const json::Value& counts, std::string_view name) {
  return std::clamp<std::int64_t>(json::integer_at(counts, name), 0, INT32_MAX);
}

json::Value anthropic_usage(const json::Value& usage) {
  const std::int64_t read = tokens_at(usage, "cache_read_input_tokens");
  const std::int64_t written = tokens_at(usage, "cache_creation_input_tokens");
  return to_json(Usage{tokens_at(usage, "input_tokens") + read + written,
                       json::integer_at(usage, "output_tokens", -1), read, written});
}

std::string text_in(const json::Value& blocks) {
  std::string text;
  for (const json::Value& block : json::elements(blocks)) {
    if (json::member(block, "type") == "text") text += json::string_of(json::member(block, "text"));
  }
  return text;
}

ModelReply::End anthropic_end(std::string_view stop_reason) {
  using enum ModelReply::End;
  if (stop_reason == "max_tokens" || stop_reason == "model_context_window_exceeded") return truncated;
  if (stop_reason == "refusal") return refused;
  // The contract decides whether a stop sequence came too soon.
  return stop_reason == "end_turn" || stop_reason == "stop_sequence" ? whole : other;
}

Outcome outcome_of(ModelReply reply) {
  if (auto flaw = flaw_in(reply)) {
    return Failure{.code = std::move(flaw->first),
                   .detail = std::move(flaw->second),
                   .partial_reply = reply.superseded + reply.text,
                   .model = std::move(reply.model),
                   .usage = std::move(reply.usage)};
  }
  return Answer{.text = std::move(reply.text),
                .model = std::move(reply.model),
                .usage = std::move(reply.usage),
                .response_id = std::move(reply.response_id),
                .superseded = std::move(reply.superseded)};
}

}  // namespace bailiff
