#include "sim/cast/reviewers.hpp"

#include "json/parse.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "platform/text.hpp"

namespace bailiff::sim {
namespace {

class Overheard final : public Adapter {
 public:
  Overheard(std::unique_ptr<Adapter> inner, std::map<std::string, json::Value>& packets)
      : inner_(std::move(inner)), packets_(packets) {}

  void call(const Errand& errand, std::stop_token stop, Done done) const override {
    packets_[errand.grant.packet.attempt_id] = read_part(to_text(errand.grant.packet));
    inner_->call(errand, std::move(stop), std::move(done));
  }
  [[nodiscard]] json::Value preview(const Packet& packet, const Terms& terms) const override {
    packets_[packet.attempt_id] = read_part(to_text(packet));
    return inner_->preview(packet, terms);
  }
  [[nodiscard]] const BatchDesk* batch_desk() const override { return inner_->batch_desk(); }
  void examine(Examined examined) const override { inner_->examine(std::move(examined)); }

 private:
  std::unique_ptr<Adapter> inner_;
  std::map<std::string, json::Value>& packets_;
};

}  // namespace

void Reviewers::overhear(const std::vector<Route>& routes, std::vector<std::unique_ptr<Adapter>>& adapters) {
  for (std::size_t place = 0; place < routes.size(); ++place) {
    if (routes[place].asks_a_model())
      adapters[place] = std::make_unique<Overheard>(std::move(adapters[place]), packets_);
  }
}

ReviewRecord& Reviewers::begin_review(const Route& route, json::Value packet) {
  return world_.history.reviews.emplace_back(ReviewRecord{.route = route.name,
                                                          .packet = std::move(packet),
                                                          .began = world_.now(),
                                                          .bill = {route.price.value_or(Price()).per_call}});
}

void Reviewers::run(ProcessSpec spec, std::stop_token stop, Processes::Done done) {
  const std::string& name = spec.command.at(0);
  json::Value packet = json::literal(spec.input);
  if (world_.strikes(FaultKind::cannot_start, name) != nullptr) {
    world_.note(name, json::string_at(packet, "attempt_id"), "cannot be started", Tone::fault);
    return done({.end = ProcessEnd::not_started, .status = EAGAIN});
  }
  const RoutePlan& plan = world_.scenario.route_named(name);
  const Conduct conduct = conduct_of(world_, name, plan.habit, packet);
  ReviewRecord& record = begin_review(plan.route, std::move(packet));
  start({.takes = conduct.end == Conduct::End::hangs ? std::nullopt : std::optional(conduct.takes),
         .timeout = spec.timeout,
         .finish =
             [done, conduct, &record] {
               record.reply = conduct.text;
               done({.status = conduct.end == Conduct::End::fails ? 1 : 0, .output = conduct.text});
             },
         .break_off =
             [done](bool timed_out) {
               done({.end = timed_out ? ProcessEnd::timed_out : ProcessEnd::stopped});
             }},
        stop);
}

void Reviewers::send(HttpRequest request, std::stop_token stop, Http::Done done) {
  const RoutePlan& plan = world_.scenario.route_named(request.url.substr(0, request.url.find('/')));
  const bool is_model = plan.route.asks_a_model();
  // The last header of a model's request names its attempt.
  json::Value packet =
      is_model
          ? packets_.extract(request.headers.back().substr(request.headers.back().find(' ') + 1)).mapped()
          : json::literal(request.body);
  if (auto refused = refusal(plan.route, json::string_at(packet, "attempt_id")))
    return done(std::move(*refused));

  Conduct conduct = conduct_of(world_, plan.route.name, plan.habit, packet);
  ReviewRecord& record = begin_review(plan.route, std::move(packet));
  Script script{.takes = conduct.end == Conduct::End::hangs ? std::nullopt : std::optional(conduct.takes),
                .timeout = request.timeout,
                .break_off = [done](bool timed_out) {
                  done({.end = timed_out ? HttpEnd::timed_out : HttpEnd::broken});
                }};
  if (is_model || !plan.answers_later) {
    const bool fails = conduct.end == Conduct::End::fails && (!is_model || conduct.text.empty());
    const HttpResult result = is_model ? completion(plan.route, request, conduct, record)
                                       : HttpResult{.status = 200, .body = conduct.text};
    script.finish = [done, fails, result, text = conduct.text, &record] {
      if (!fails) record.reply = text;
      done(fails ? HttpResult{.status = 500} : result);
    };
  } else {
    // Its answer may well overtake its 202.
    if (script.takes) world_.answer_later(plan.route.name, record.packet, conduct);
    script.takes = world_.delay(world_.scenario.network);
    script.finish = [done] { done({.status = 202}); };
  }
  start(std::move(script), stop);
}

std::optional<HttpResult> Reviewers::refusal(const Route& route, const std::string& attempt_id) {
  const auto strikes = [&](FaultKind kind, const char* story) {
    const Fault* fault = world_.strikes(kind, route.name);
    if (fault != nullptr) world_.note(route.name, attempt_id, story, Tone::fault);
    return fault;
  };
  if (strikes(FaultKind::cannot_start, "cannot be reached") != nullptr)
    return HttpResult{.end = HttpEnd::unreachable};
  if (strikes(FaultKind::bad_key, "refuses the key") != nullptr) return HttpResult{.status = 401};
  if (strikes(FaultKind::bad_request, "rejects the request") != nullptr) return HttpResult{.status = 400};
  const Fault* limit = strikes(FaultKind::rate_limit, "says that its rate limit is reached");
  if (limit == nullptr) return std::nullopt;
  world_.history.asked_pauses[attempt_id] = world_.now() + limit->lasts;
  return HttpResult{.status = 429, .retry_after = limit->lasts};
}

// It is billed whether or not it arrives.
HttpResult Reviewers::completion(const Route& route, const HttpRequest& request, Conduct& conduct,
                                 ReviewRecord& record) {
  record.read_only_a_part = json::find(json::member(record.packet, "question"), "rubric") != nullptr &&
                            world_.strikes(FaultKind::short_context, route.name) != nullptr;
  const std::int64_t input =
      record.read_only_a_part ? 1 : std::ssize(request.body) / world_.dice.between(1, 4);
  const std::int64_t output =
      world_.dice.between(1, json::integer_at(json::literal(request.body), "max_tokens"));
  const Price price = route.price.value_or(Price());
  record.bill =
      record.bill + Amount{(input * price.input_per_million + output * price.output_per_million) / 1'000'000,
                           input + output};

  json::Object body{{"model", world_.strikes(FaultKind::other_model, route.name) != nullptr
                                  ? "spare"
                                  : route.model.value()}};
  const bool is_cached = world_.strikes(FaultKind::cached_reply, route.name) != nullptr;
  body["id"] = json::member(record.packet, is_cached ? "fingerprint" : "attempt_id");
  if (is_cached)
    conduct.text = text::replaced(conduct.text, json::string_at(record.packet, "attempt_id"), "the cache");
  if (!conduct.text.empty() && world_.strikes(FaultKind::returned_reply, route.name) != nullptr) {
    json::Object error;
    error["error"] = json::Object{{"failed_generation", conduct.text}};
    return {.status = 400, .body = json::write(error)};
  }
  body["choices"].emplace_array().emplace_back(
      json::Object{{"message", json::Object{{"content", conduct.text}}},
                   {"finish_reason", conduct.end == Conduct::End::fails ? "length" : "stop"}});
  if (record.read_only_a_part || !world_.dice.one_in(10))
    body["usage"] = {{"prompt_tokens", input}, {"completion_tokens", output}};
  return {.status = 200, .body = json::write(body)};
}

}  // namespace bailiff::sim
