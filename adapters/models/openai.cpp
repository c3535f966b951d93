#include "adapters/models/openai.hpp"

#include <fmt/core.h>

#include "adapters/services/http_failure.hpp"
#include "json/parse.hpp"
#include "platform/text.hpp"

namespace bailiff {

void OpenAiAdapter::examine(Examined examined) const {
  endpoint().look(
      "/models", headers(), [this](const HttpResult& result) { return judge_list(result); },
      std::move(examined));
}

std::vector<std::string> OpenAiAdapter::headers() const {
  std::vector<std::string> all{"Content-Type: application/json"};
  if (!endpoint().secret().empty()) all.push_back("Authorization: Bearer " + endpoint().secret());
  return all;
}

json::Array OpenAiAdapter::messages_of(const Draft& draft, std::string_view type) const {
  json::Array messages;
  for (const auto& [role, message] : {std::pair("system", &draft.system), {"user", &draft.user}}) {
    if (!message->is_empty())
      messages.emplace_back(
          json::Object{{"role", role}, {"content", content_of(*message, type, draft.terms)}});
  }
  return messages;
}

std::optional<Outcome> OpenAiAdapter::read(const json::Value& body) const {
  return json::find(body, "choices") != nullptr ? read_completion(body, route()) : read_response(body);
}

// A local server may answer to any name, so a model that is not listed is worth a word and no more.
Checkup OpenAiAdapter::judge_list(const HttpResult& result) const {
  const std::string& model = route().model.value();
  const auto body = json::parse(result.body);
  if (!body)
    return {false,
            (result.status / 100 == 2 ? malformed_reply("a list of models") : failure_of(result, route()))
                .detail};
  std::vector<std::string> names;
  for (const json::Value& entry : json::elements(json::member(*body, "data")))
    names.push_back(json::string_at(entry, "id"));
  // The second is how Gemini lists one.
  if (std::ranges::count(names, model) + std::ranges::count(names, "models/" + model) > 0)
    return endpoint().by_status(result, "It answers, and lists the model.");
  const auto meant = text::likely_meant(model, names);
  return endpoint().by_status(result, fmt::format("It answers, but does not list the model {}{}", model,
                                                  meant ? "; did you mean " + *meant + "?" : "."));
}

}  // namespace bailiff
