#include "adapters/adapters.hpp"
#include "adapters/batches/desks.hpp"
#include "adapters/models/model_adapter.hpp"
#include "adapters/models/model_reply.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

class AnthropicAdapter final : public ModelAdapter {
 public:
  using ModelAdapter::ModelAdapter;

  void examine(Examined examined) const override {
    endpoint().look(
        versioned("/models/" + text::percent_encoded(route().model.value())), headers(),
        [this](const HttpResult& result) {
          // The clouds that resell the Messages API have no list of models.
          if (result.status == 404 && host() != "api.anthropic.com")
            return Checkup{true, "It answers, but does not say that it knows the model."};
          return endpoint().by_status(result, "It answers, and knows the model.");
        },
        std::move(examined));
  }

  [[nodiscard]] const BatchDesk* batch_desk() const override { return desk_.get(); }
  [[nodiscard]] std::string path() const override { return versioned("/messages"); }

  [[nodiscard]] std::vector<std::string> headers() const override {
    std::vector<std::string> all{"Content-Type: application/json", "anthropic-version: 2023-06-01"};
    const bool is_bedrock = host().ends_with(".api.aws") || host().ends_with(".amazonaws.com");
    if (!endpoint().secret().empty())
      all.push_back((is_bedrock ? "Authorization: Bearer " : "x-api-key: ") + endpoint().secret());
    return all;
  }

 private:
  [[nodiscard]] std::string host() const { return host_of_url(route().url).value_or(""); }

  // Anthropic's own clients take a base URL without the version, and OpenAI's one with it. People write both.
  [[nodiscard]] std::string versioned(const std::string& rest) const {
    const std::string url = route().url.substr(0, route().url.find('?'));
    return url.ends_with("/v1") || url.ends_with("/v1/") ? rest : "/v1" + rest;
  }

  [[nodiscard]] std::string_view format() const override { return "Anthropic's Messages"; }

  [[nodiscard]] json::Object request_for(Draft draft) const override {
    json::Object request{{"model", route().model.value()}, {"max_tokens", draft.terms.output_limit}};
    if (!draft.system.is_empty()) request["system"] = content_of(draft.system, "text", draft.terms);
    request["messages"].emplace_array().emplace_back(
        json::Object{{"role", "user"}, {"content", content_of(draft.user, "text", draft.terms)}});
    if (draft.output)
      request["output_config"].emplace_object()["format"] = {{"type", "json_schema"},
                                                             {"schema", std::move(draft.output->schema)}};
    return request;
  }

  [[nodiscard]] std::optional<Outcome> read(const json::Value& body) const override {
    if (!json::member(body, "content").is_array()) return std::nullopt;
    const std::string stop_reason = json::string_at(body, "stop_reason");
    return outcome_of({.end = anthropic_end(stop_reason),
                       .stop_reason = stop_reason,
                       .text = text_in(json::member(body, "content")),
                       .model = label_at(body, "model"),
                       .response_id = label_at(body, "id"),
                       .usage = anthropic_usage(json::member(body, "usage"))});
  }

  std::unique_ptr<BatchDesk> desk_ = make_anthropic_desk(*this);
};

}  // namespace

std::unique_ptr<Adapter> make_anthropic_adapter(Endpoint endpoint) {
  return std::make_unique<AnthropicAdapter>(std::move(endpoint));
}

}  // namespace bailiff
