#include <fmt/core.h>

#include "adapters/adapters.hpp"
#include "adapters/models/model_reply.hpp"
#include "adapters/models/output_schema.hpp"
#include "adapters/prompt.hpp"
#include "adapters/services/http_failure.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

ModelReply::End end_of(const json::Value& choice) {
  using enum ModelReply::End;
  const std::string reason = json::string_at(choice, "finish_reason");
  if (!json::string_at(json::member(choice, "message"), "refusal").empty() || reason == "content_filter")
    return refused;
  if (reason == "length") return truncated;
  // Compatible servers have many words for a normal end, and the contract decides whether it was one.
  return reason == "tool_calls" || reason == "function_call" || reason == "error" || reason == "abort"
             ? other
             : whole;
}

// Some compatible servers count thinking only in the total.
json::Value usage_in(const json::Value& usage) {
  const auto count = [](const json::Value& counts, std::string_view name) {
    return std::clamp<std::int64_t>(json::integer_at(counts, name), 0, INT32_MAX);
  };
  std::int64_t input = count(usage, "prompt_tokens");
  const std::int64_t cached =
      std::max({count(json::member(usage, "prompt_tokens_details"), "cached_tokens"),
                count(usage, "prompt_cache_hit_tokens"), count(usage, "cached_tokens"),
                count(usage, "cache_read_input_tokens") + count(usage, "cache_creation_input_tokens")});
  const std::int64_t output = json::integer_at(usage, "completion_tokens", -1);
  // Most count cached tokens among the prompt's. Those that do not can be told only by such a sum.
  if (cached > input || (cached > 0 && count(usage, "total_tokens") - input - cached == output))
    input += cached;
  return usage_of(input, std::max(output, count(usage, "total_tokens") - input));
}

class OpenAiAdapter final : public Adapter {
 public:
  explicit OpenAiAdapter(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  void call(const Errand& errand, std::stop_token stop, Done done) const override {
    const Packet& packet = errand.grant.packet;
    const json::Value question = read_part(packet.question);
    const Prompt prompt = render_prompt(question, packet.fingerprint);
    auto all = headers();
    all.push_back("X-Client-Request-Id: " + packet.attempt_id);
    endpoint_.post(
        "/chat/completions", std::move(all), json::write(request_for(question, prompt)), std::move(stop),
        [this](const HttpResult& result) { return read(result); }, std::move(done));
  }

  [[nodiscard]] json::Value preview(const Packet& packet) const override {
    const json::Value question = read_part(packet.question);
    return request_for(question, render_prompt(question, packet.fingerprint));
  }

  void examine(Examined examined) const override {
    endpoint_.look(
        "/models", headers(), [this](const HttpResult& result) { return judge_list(result); },
        std::move(examined));
  }

 private:
  [[nodiscard]] std::vector<std::string> headers() const {
    std::vector<std::string> all{"Content-Type: application/json"};
    if (!endpoint_.secret().empty()) all.push_back("Authorization: Bearer " + endpoint_.secret());
    return all;
  }

  // Newer models reject a temperature, `n` and `stop`, so none is sent unless the options have it.
  [[nodiscard]] json::Object request_for(const json::Value& question, const Prompt& prompt) const {
    const Route& route = endpoint_.route();
    json::Object request{{"model", route.model.value()}};
    request["messages"] = json::Array{json::Object{{"role", "system"}, {"content", prompt.instructions}},
                                      json::Object{{"role", "user"}, {"content", prompt.subject}}};
    request[route.max_tokens_field] = route.max_output_tokens;
    request["store"] = false;
    if (auto output = output_schema(route, question)) {
      request["response_format"] = {{"type", "json_schema"},
                                    {"json_schema", json::Object{{"name", "answer"},
                                                                 {"strict", output->is_strict},
                                                                 {"schema", std::move(output->schema)}}}};
    }
    return endpoint_.with_options(std::move(request));
  }

  [[nodiscard]] Outcome read(const HttpResult& result) const {
    const json::Value body = read_envelope(result.body);
    const json::Value* choice = json::resolve(body, "/choices/0");
    if (choice == nullptr || !json::member(*choice, "message").is_object())
      return without_a_choice(result, body);
    const json::Value& content = json::member(json::member(*choice, "message"), "content");
    return outcome_of({.end = end_of(*choice),
                       .stop_reason = json::string_at(*choice, "finish_reason"),
                       .text = content.is_array() ? text_in(content) : std::string(json::string_of(content)),
                       .model = label_at(body, "model"),
                       .response_id = label_at(body, "id"),
                       .usage = usage_in(json::member(body, "usage"))});
  }

  // A gateway that has already sent its 200 puts the status of a later error in the body.
  [[nodiscard]] Failure without_a_choice(HttpResult result, const json::Value& body) const {
    const std::int64_t status = json::integer_at(json::member(body, "error"), "code");
    if (status < 400 || status > 599) return malformed_reply("chat completions", result.body);
    result.status = static_cast<int>(status);
    return failure_of(result, endpoint_.route());
  }

  // A local server may answer to any name, so a model that is not listed is worth a word and no more.
  [[nodiscard]] Checkup judge_list(const HttpResult& result) const {
    const std::string& model = endpoint_.route().model.value();
    const auto body = json::parse(result.body);
    std::vector<std::string> names;
    if (!body)
      return {false, (result.status / 100 == 2 ? malformed_reply("a list of models")
                                               : failure_of(result, endpoint_.route()))
                         .detail};
    for (const json::Value& entry : json::elements(json::member(*body, "data")))
      names.push_back(json::string_at(entry, "id"));
    if (std::ranges::count(names, model) > 0)
      return endpoint_.by_status(result, "It answers, and lists the model.");
    const auto meant = text::likely_meant(model, names);
    return endpoint_.by_status(result, fmt::format("It answers, but does not list the model {}{}", model,
                                                   meant ? "; did you mean " + *meant + "?" : "."));
  }

  Endpoint endpoint_;
};

}  // namespace

std::unique_ptr<Adapter> make_openai_adapter(Endpoint endpoint) {
  return std::make_unique<OpenAiAdapter>(std::move(endpoint));
}

}  // namespace bailiff
