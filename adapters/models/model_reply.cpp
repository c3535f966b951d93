#include "adapters/models/model_reply.hpp"

#include <fmt/core.h>

#include "json/parse.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

constexpr std::size_t max_label_bytes = 400;

using Flaw = std::pair<std::string, std::string>;

std::optional<Flaw> flaw_in(const ModelReply& reply) {
  using enum ModelReply::End;
  if (reply.end == refused) return Flaw{"refused", "The model refused to answer."};
  if (reply.end == truncated)
    return Flaw{
        "truncated",
        "The reply was cut off at its limit. Raise the route's max_output_tokens, or the model's context."};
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

json::Value usage_of(std::int64_t input_tokens, std::int64_t output_tokens) {
  // Every prompt has tokens, so a server that says 0 has not counted.
  if (input_tokens <= 0 || output_tokens < 0) return nullptr;
  return {{"input_tokens", input_tokens}, {"output_tokens", output_tokens}};
}

json::Value anthropic_usage(const json::Value& usage) {
  std::int64_t input = 0;
  for (const auto* part : {"input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"})
    input += std::clamp<std::int64_t>(json::integer_at(usage, part), 0, INT32_MAX);
  return usage_of(input, json::integer_at(usage, "output_tokens", -1));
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
  return stop_reason == "end_turn" ? whole : other;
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
