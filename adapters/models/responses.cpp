#include "adapters/adapters.hpp"
#include "adapters/models/model_reply.hpp"
#include "adapters/models/openai.hpp"

namespace bailiff {
namespace {

json::Value usage_of_response(const json::Value& usage) {
  const json::Value& details = json::member(usage, "input_tokens_details");
  return to_json(Usage{tokens_at(usage, "input_tokens"), json::integer_at(usage, "output_tokens", -1),
                       tokens_at(details, "cached_tokens"), tokens_at(details, "cache_write_tokens")});
}

void add_message(ModelReply& reply, const json::Value& message) {
  std::string words;
  for (const json::Value& part : json::elements(json::member(message, "content"))) {
    if (json::member(part, "type") == "output_text") words += json::string_at(part, "text");
    if (json::member(part, "type") == "refusal") reply.end = ModelReply::End::refused;
  }
  // An earlier message is not the answer, but it may have been a reject.
  if (json::member(message, "phase") != "commentary") std::swap(words, reply.text);
  if (!words.empty()) reply.superseded += words + "\n";
}

class ResponsesAdapter final : public OpenAiAdapter {
 public:
  using OpenAiAdapter::OpenAiAdapter;

  [[nodiscard]] std::string path() const override { return "/responses"; }

 private:
  [[nodiscard]] std::string_view format() const override { return "OpenAI's Responses"; }

  // The member `instructions` cannot carry the cache's mark, so they are a message.
  [[nodiscard]] json::Object request_for(Draft draft) const override {
    json::Object request{{"model", route().model.value()}};
    request["input"] = messages_of(draft, "input_text");
    request["max_output_tokens"] = draft.terms.output_limit;
    request["store"] = false;
    if (auto& output = draft.output) {
      request["text"].emplace_object()["format"] = {{"type", "json_schema"},
                                                    {"name", "answer"},
                                                    {"strict", output->is_strict},
                                                    {"schema", std::move(output->schema)}};
    }
    return request;
  }
};

}  // namespace

std::optional<Outcome> read_response(const json::Value& body) {
  using enum ModelReply::End;
  if (!json::member(body, "output").is_array()) return std::nullopt;
  const std::string status = json::string_at(body, "status");
  const std::string reason =
      json::optional_string_at(json::member(body, "incomplete_details"), "reason").value_or(status);
  ModelReply reply{.end = status == "completed"           ? whole
                          : reason == "max_output_tokens" ? truncated
                          : reason == "content_filter"    ? refused
                                                          : other,
                   .stop_reason = reason,
                   .model = label_at(body, "model"),
                   .response_id = label_at(body, "id"),
                   .usage = usage_of_response(json::member(body, "usage"))};
  for (const json::Value& item : json::elements(json::member(body, "output"))) {
    if (json::member(item, "type") == "message") add_message(reply, item);
  }
  return outcome_of(std::move(reply));
}

std::unique_ptr<Adapter> make_responses_adapter(Endpoint endpoint) {
  return std::make_unique<ResponsesAdapter>(std::move(endpoint));
}

}  // namespace bailiff
