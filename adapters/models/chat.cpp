#include "adapters/adapters.hpp"
#include "adapters/models/model_reply.hpp"
#include "adapters/models/openai.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

ModelReply::End end_of_choice(const json::Value& choice) {
  using enum ModelReply::End;
  const std::string reason = text::ascii_lower(json::string_at(choice, "finish_reason"));
  const auto starts_with = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return reason.starts_with(word); });
  };
  if (!json::string_at(json::member(choice, "message"), "refusal").empty() ||
      starts_with({"content_filter", "refusal", "safety", "recitation", "prohibited_content", "guardrail",
                   "sensitive"}))
    return refused;
  if (starts_with({"length", "max_tokens", "model_length"})) return truncated;
  // Compatible servers have many words for a normal end, and the contract decides whether it was one.
  return starts_with({"tool_calls", "function_call", "error", "abort"}) ? other : whole;
}

json::Value usage_of_completion(const json::Value& usage) {
  const json::Value& details = json::member(usage, "prompt_tokens_details");
  const std::int64_t read =
      std::max({tokens_at(details, "cached_tokens"), tokens_at(usage, "prompt_cache_hit_tokens"),
                tokens_at(usage, "cached_tokens"), tokens_at(usage, "cache_read_input_tokens")});
  const std::int64_t written =
      std::max(tokens_at(details, "cache_write_tokens"), tokens_at(usage, "cache_creation_input_tokens"));
  const std::int64_t cached = read + written;
  const std::int64_t output = json::integer_at(usage, "completion_tokens", -1);
  const std::int64_t total = tokens_at(usage, "total_tokens");
  std::int64_t input = tokens_at(usage, "prompt_tokens");
  // Most count cached tokens among the prompt's. Those that do not can be told only by such a sum.
  if (cached > input || (cached > 0 && total - input - cached == output)) input += cached;
  // Some compatible servers count thinking only in the total.
  return to_json(Usage{input, std::max(output, total - input), read, written});
}

class ChatAdapter final : public OpenAiAdapter {
 public:
  using OpenAiAdapter::OpenAiAdapter;

  [[nodiscard]] std::string path() const override { return "/chat/completions"; }

 private:
  [[nodiscard]] std::string_view format() const override { return "chat completions"; }

  // Servers refuse what they do not know, and newer models a temperature, so all else comes from the options.
  [[nodiscard]] json::Object request_for(Draft draft) const override {
    json::Object request{{"model", route().model.value()}};
    request["messages"] = messages_of(draft, "text");
    const Feature own = route().max_tokens_field;
    const Feature other = own == Feature::max_tokens ? Feature::max_completion_tokens : Feature::max_tokens;
    request[name_of(draft.terms.lacks(own) ? other : own)] = draft.terms.output_limit;
    if (route().may_store) request["store"] = false;
    if (auto& output = draft.output) {
      request["response_format"] = {{"type", "json_schema"},
                                    {"json_schema", json::Object{{"name", "answer"},
                                                                 {"strict", output->is_strict},
                                                                 {"schema", std::move(output->schema)}}}};
    }
    return request;
  }
};

}  // namespace

std::optional<Outcome> read_completion(const json::Value& body, const Route& route) {
  const json::Value* choice = json::resolve(body, "/choices/0");
  if (choice == nullptr) return std::nullopt;
  const json::Value& message = json::member(*choice, "message");
  const ModelReply::End end = end_of_choice(*choice);
  // A filter or a limit may leave no message at all.
  if (!message.is_object() && end == ModelReply::End::whole) return std::nullopt;
  const json::Value& content = json::member(message, "content");
  Outcome outcome =
      outcome_of({.end = end,
                  .stop_reason = json::string_at(*choice, "finish_reason"),
                  .text = content.is_array() ? text_in(content) : std::string(json::string_of(content)),
                  .model = label_at(body, "model"),
                  .response_id = label_at(body, "id"),
                  .usage = usage_of_completion(json::member(body, "usage"))});
  // A schema keeps some models from closing their thinking, so their server takes the whole answer for that.
  auto* failure = std::get_if<Failure>(&outcome);
  if (failure != nullptr && failure->code == "empty_reply" &&
      route.structured_output != StructuredOutput::off &&
      !(json::string_at(message, "reasoning_content") + json::string_at(message, "reasoning")).empty())
    failure->suspects = {Feature::schema};
  return outcome;
}

std::unique_ptr<Adapter> make_chat_adapter(Endpoint endpoint) {
  return std::make_unique<ChatAdapter>(std::move(endpoint));
}

}  // namespace bailiff
