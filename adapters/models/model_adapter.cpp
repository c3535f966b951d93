#include "adapters/models/model_adapter.hpp"

#include "adapters/models/model_reply.hpp"
#include "adapters/prompt.hpp"
#include "adapters/services/http_failure.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"

namespace bailiff {
namespace {

/// An option that is null takes a member away.
void merge(json::Object& into, const json::Object& options) {
  for (const auto& option : options) {
    json::Value& present = into[option.key()];
    if (option.value().is_null()) {
      into.stable_erase(option.key());
    } else if (present.is_object() && option.value().is_object()) {
      merge(present.get_object(), option.value().get_object());
    } else {
      present = option.value();
    }
  }
}

}  // namespace

void ModelAdapter::call(const Errand& errand, std::stop_token stop, Done done) const {
  auto all = headers();
  if (route().kind == RouteKind::openai)
    all.push_back("X-Client-Request-Id: " + errand.grant.packet.attempt_id);
  endpoint_.post(
      path(), std::move(all), json::write(preview(errand.grant.packet, errand.terms)), std::move(stop),
      [this](const HttpResult& result) { return outcome_in(result); }, std::move(done));
}

json::Value ModelAdapter::preview(const Packet& packet, const Terms& terms) const {
  const json::Value question = read_part(packet.question);
  Prompt prompt = render_prompt(question, packet.fingerprint);
  Draft draft{.output = terms.lacks(Feature::schema) ? std::nullopt : output_schema(route(), question),
              .terms = terms};
  const bool marks =
      terms.shared_parts && route().cache_mark != CacheMark::none && !terms.lacks(Feature::cache_mark);
  const std::int64_t shared = marks ? *terms.shared_parts : 0;
  if (terms.lacks(Feature::system_role)) {
    (marks ? draft.user.marked : draft.user.rest) = prompt.instructions + "\n\n";
  } else {
    (marks && shared == 0 ? draft.system.marked : draft.system.rest) = std::move(prompt.instructions);
  }
  for (std::int64_t i = 0; i < std::ssize(prompt.context); ++i)
    (i < shared ? draft.user.marked : draft.user.rest) += prompt.context[i];
  draft.user.rest += prompt.subject;

  json::Object request = request_for(std::move(draft));
  // Otherwise OpenAI writes each whole prompt to its cache, and charges for that.
  if (route().cache_mark == CacheMark::breakpoint && !terms.lacks(Feature::cache_mark))
    request["prompt_cache_options"] = json::Object{{"mode", "explicit"}};
  merge(request, route().options);
  return request;
}

json::Value ModelAdapter::content_of(const Message& message, std::string_view type,
                                     const Terms& terms) const {
  if (message.marked.empty()) return json::Value(message.rest);
  json::Object marked{{"type", type}, {"text", message.marked}};
  if (route().cache_mark == CacheMark::breakpoint) {
    marked["prompt_cache_breakpoint"] = json::Object{{"mode", "explicit"}};
  } else {
    json::Object& control = marked["cache_control"].emplace_object();
    control["type"] = "ephemeral";
    // A batch's requests may run more than five minutes apart.
    if (terms.is_batch) control["ttl"] = "1h";
  }
  json::Array blocks;
  blocks.emplace_back(std::move(marked));
  if (!message.rest.empty()) blocks.emplace_back(json::Object{{"type", type}, {"text", message.rest}});
  return blocks;
}

Outcome ModelAdapter::outcome_in(const HttpResult& result) const {
  const json::Value body = read_envelope(result.body);
  std::optional<Outcome> outcome = read(body);
  if (const json::Value& tier = json::member(body, "service_tier");
      outcome && route().price && route().price->tier_percent && (tier == "default" || tier == "standard")) {
    json::Value& usage = std::visit([](auto& some) -> json::Value& { return some.usage; }, *outcome);
    if (usage.is_object()) usage.get_object()["service_tier"] = "default";
  }
  // A gateway that has already sent its 200 puts a later error in the body.
  for (const auto* pointer : {"/error", "/0/error", "/choices/0/error"}) {
    const json::Value* error = json::resolve(body, pointer);
    if (error == nullptr || json::members(*error).empty()) continue;
    Failure failure = failure_within(*error, route(), result.retry_after);
    if (const auto* answer = outcome ? std::get_if<Answer>(&*outcome) : nullptr) {
      failure.partial_reply += answer->text;
      failure.usage = answer->usage;
    } else if (outcome) {
      failure.partial_reply += std::get<Failure>(*outcome).partial_reply;
      failure.usage = std::get<Failure>(*outcome).usage;
    }
    failure.is_free = failure.is_free && failure.partial_reply.empty() && failure.usage.is_null();
    return failure;
  }
  return outcome ? std::move(*outcome) : malformed_reply(format(), result.body);
}

}  // namespace bailiff
