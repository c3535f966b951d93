#include "sim/cast/model.hpp"

#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::sim {
namespace {

constexpr std::int64_t tokens_around_a_text = 400;
constexpr std::int64_t tokens_in_the_opening = 1100;

Usage input_of(World& world, const Route& route, const json::Value& request, const Conduct& conduct,
               ReviewRecord& record) {
  const json::Value& question = json::member(record.packet, "question");
  const json::Value& input = json::member(question, "input");
  record.read_only_a_part = json::find(question, "rubric") != nullptr &&
                            world.strikes(FaultKind::short_context, route.name) != nullptr;
  if (record.read_only_a_part) return {1};
  const bool has_bible = json::find(input, "bible") != nullptr;
  const auto bytes = static_cast<std::int64_t>(json::written_size(has_bible ? input.at("text") : question));
  Usage usage{tokens_around_a_text + bytes / world.dice.between(1, 4) +
              (has_bible ? tokens_in_the_opening : 0)};
  if (!json::mentions(request, "prompt_cache_breakpoint") && !json::mentions(request, "cache_control"))
    return usage;
  record.cached_at = world.now() + conduct.takes;
  const Millis from = world.cached_from.emplace(route.name, *record.cached_at).first->second;
  (world.now() >= from ? usage.cache_read : usage.cache_write) = tokens_in_the_opening;
  return usage;
}

Amount bill_for(const Route& route, const Usage& usage) {
  const Price price = route.price.value_or(Price());
  const std::int64_t write_percent = route.kind == RouteKind::anthropic ? 200 : 125;
  const std::int64_t hundredths = 100 * (usage.input - usage.cache_read - usage.cache_write) +
                                  10 * usage.cache_read + write_percent * usage.cache_write;
  const std::int64_t micros =
      (hundredths * price.input_per_million / 100 + usage.output * price.output_per_million) / 1'000'000;
  return {micros / (route.batch ? 2 : 1), usage.input + usage.output};
}

void add_reply(json::Object& body, const Route& route, const Conduct& conduct,
               const std::optional<Usage>& usage) {
  const bool is_cut = conduct.end == Conduct::End::fails;
  if (route.kind == RouteKind::anthropic) {
    body["content"].emplace_array().emplace_back(json::Object{{"type", "text"}, {"text", conduct.text}});
    body["stop_reason"] = is_cut ? "max_tokens" : "end_turn";
    if (!usage) return;
    body["usage"] = {{"input_tokens", usage->input - usage->cache_read - usage->cache_write},
                     {"output_tokens", usage->output},
                     {"cache_read_input_tokens", usage->cache_read},
                     {"cache_creation_input_tokens", usage->cache_write}};
    return;
  }
  body["choices"].emplace_array().emplace_back(json::Object{
      {"message", json::Object{{"content", conduct.text}}}, {"finish_reason", is_cut ? "length" : "stop"}});
  if (!usage) return;
  body["usage"] = {{"prompt_tokens", usage->input},
                   {"completion_tokens", usage->output},
                   {"prompt_tokens_details", json::Object{{"cached_tokens", usage->cache_read},
                                                          {"cache_write_tokens", usage->cache_write}}}};
}

}  // namespace

ReviewRecord& begin_review(World& world, const Route& route, json::Value packet) {
  return world.history.reviews.emplace_back(ReviewRecord{.route = route.name,
                                                         .packet = std::move(packet),
                                                         .began = world.now(),
                                                         .bill = {route.price.value_or(Price()).per_call}});
}

std::optional<HttpResult> refusal_of(World& world, const Route& route, const std::string& about,
                                     const json::Value& request) {
  const auto strikes = [&](FaultKind kind, const char* story) {
    const Fault* fault = world.strikes(kind, route.name);
    if (fault != nullptr) world.note(route.name, about, story, Tone::fault);
    return fault;
  };
  if (strikes(FaultKind::bad_key, "refuses the key") != nullptr)
    return HttpResult{.status = 401, .body = "{}"};
  if (strikes(FaultKind::bad_request, "rejects the request") != nullptr)
    return HttpResult{.status = 400, .body = "{}"};
  if (strikes(FaultKind::not_ready, "is not ready") != nullptr)
    return HttpResult{.status = 503, .body = "{}"};
  const bool has_schema =
      json::find(request, "response_format") != nullptr || json::find(request, "output_config") != nullptr;
  if (has_schema && strikes(FaultKind::refuse_schema, "refuses the schema") != nullptr)
    return HttpResult{.status = 400, .body = R"({"error": {"message": "No schema is taken."}})"};
  // A batch has no rate limit for its requests.
  const Fault* limit =
      route.batch ? nullptr : strikes(FaultKind::rate_limit, "says that its rate limit is reached");
  if (limit == nullptr) return std::nullopt;
  world.history.asked_pauses[about] = world.now() + limit->lasts;
  return HttpResult{.status = 429, .retry_after = limit->lasts};
}

HttpResult completion(World& world, const Route& route, const json::Value& request, Conduct& conduct,
                      ReviewRecord& record) {
  const std::string attempt_id = json::string_at(record.packet, "attempt_id");
  Usage usage = input_of(world, route, request, conduct, record);
  const std::int64_t limit = json::integer_at(request, "max_tokens");
  const bool thinks = world.strikes(FaultKind::long_thought, route.name) != nullptr;
  const std::int64_t needed = world.dice.between(1, route.max_output_tokens) * (thinks ? 12 : 1);
  usage.output = std::min(needed, limit);
  record.bill = record.bill + bill_for(route, usage);
  if (needed > limit && conduct.end != Conduct::End::hangs) {
    world.note(route.name, attempt_id, "is going to reach its limit", Tone::fault);
    conduct.end = Conduct::End::fails;
    conduct.text = thinks ? "<think>Let me see" : R"({"verdict":")" + conduct.verdict + R"(","rea)";
  }

  json::Object body{{"model", world.strikes(FaultKind::other_model, route.name) != nullptr
                                  ? "spare"
                                  : route.model.value()}};
  const bool is_cached = world.strikes(FaultKind::cached_reply, route.name) != nullptr;
  body["id"] = json::member(record.packet, is_cached ? "fingerprint" : "attempt_id");
  if (is_cached) conduct.text = text::replaced(conduct.text, attempt_id, "the cache");
  if (route.kind == RouteKind::openai && !conduct.text.empty() &&
      world.strikes(FaultKind::returned_reply, route.name) != nullptr) {
    json::Object error;
    error["error"] = json::Object{{"failed_generation", conduct.text}};
    return {.status = 400, .body = json::write(error)};
  }
  add_reply(body, route, conduct,
            record.read_only_a_part || !world.dice.one_in(10) ? std::optional(usage) : std::nullopt);
  return {.status = 200, .body = json::write(body)};
}

}  // namespace bailiff::sim
