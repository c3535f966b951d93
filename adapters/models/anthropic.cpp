#include "adapters/adapters.hpp"
#include "adapters/models/model_reply.hpp"
#include "adapters/models/output_schema.hpp"
#include "adapters/prompt.hpp"
#include "adapters/services/http_failure.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

Outcome read(const HttpResult& result) {
  const json::Value body = read_envelope(result.body);
  if (!json::member(body, "content").is_array()) return malformed_reply("Anthropic's Messages", result.body);
  const std::string stop_reason = json::string_at(body, "stop_reason");
  return outcome_of({.end = anthropic_end(stop_reason),
                     .stop_reason = stop_reason,
                     .text = text_in(json::member(body, "content")),
                     .model = label_at(body, "model"),
                     .response_id = label_at(body, "id"),
                     .usage = anthropic_usage(json::member(body, "usage"))});
}

class AnthropicAdapter final : public Adapter {
 public:
  explicit AnthropicAdapter(Endpoint endpoint) : endpoint_(std::move(endpoint)) {}

  void call(const Errand& errand, std::stop_token stop, Done done) const override {
    const json::Value question = read_part(errand.grant.packet.question);
    const Prompt prompt = render_prompt(question, errand.grant.packet.fingerprint);
    endpoint_.post(path("/messages"), headers(), json::write(request_for(question, prompt)), std::move(stop),
                   read, std::move(done));
  }

  [[nodiscard]] json::Value preview(const Packet& packet) const override {
    const json::Value question = read_part(packet.question);
    return request_for(question, render_prompt(question, packet.fingerprint));
  }

  void examine(Examined examined) const override {
    endpoint_.look(
        path("/models/" + text::percent_encoded(endpoint_.route().model.value())), headers(),
        [this](const HttpResult& result) {
          return endpoint_.by_status(result, "It answers, and knows the model.");
        },
        std::move(examined));
  }

 private:
  // Anthropic's own clients take a base URL without the version, and OpenAI's one with it. People write both.
  [[nodiscard]] std::string path(const std::string& rest) const {
    const std::string& url = endpoint_.route().url;
    return url.ends_with("/v1") || url.ends_with("/v1/") ? rest : "/v1" + rest;
  }

  [[nodiscard]] std::vector<std::string> headers() const {
    std::vector<std::string> all{"Content-Type: application/json", "anthropic-version: 2023-06-01"};
    if (!endpoint_.secret().empty()) all.push_back("x-api-key: " + endpoint_.secret());
    return all;
  }

  [[nodiscard]] json::Object request_for(const json::Value& question, const Prompt& prompt) const {
    const Route& route = endpoint_.route();
    json::Object request{{"model", route.model.value()},
                         {"max_tokens", route.max_output_tokens},
                         {"system", prompt.instructions}};
    request["messages"].emplace_array().emplace_back(
        json::Object{{"role", "user"}, {"content", prompt.subject}});
    if (auto output = output_schema(route, question))
      request["output_config"].emplace_object()["format"] = {{"type", "json_schema"},
                                                             {"schema", std::move(output->schema)}};
    return endpoint_.with_options(std::move(request));
  }

  Endpoint endpoint_;
};

}  // namespace

std::unique_ptr<Adapter> make_anthropic_adapter(Endpoint endpoint) {
  return std::make_unique<AnthropicAdapter>(std::move(endpoint));
}

}  // namespace bailiff
