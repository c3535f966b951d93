#include "sim/cast/reviewers.hpp"

#include "json/parse.hpp"
#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "sim/cast/batch_provider.hpp"
#include "sim/cast/model.hpp"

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

void Reviewers::run(ProcessSpec spec, std::stop_token stop, Processes::Done done) {
  const std::string& name = spec.command.at(0);
  json::Value packet = json::literal(spec.input);
  if (world_.strikes(FaultKind::cannot_start, name) != nullptr) {
    world_.note(name, json::string_at(packet, "attempt_id"), "cannot be started", Tone::fault);
    return done({.end = ProcessEnd::not_started, .status = EAGAIN});
  }
  const RoutePlan& plan = world_.scenario.route_named(name);
  const Conduct conduct = conduct_of(world_, name, plan.habit, packet);
  ReviewRecord& record = begin_review(world_, plan.route, std::move(packet));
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
  if (plan.route.batch) return send_about_batches(plan, request, stop, done);
  const json::Value body = json::literal(request.body);
  const bool is_model = plan.route.asks_a_model();
  // The last header of a model's request names its attempt.
  json::Value packet =
      is_model
          ? packets_.extract(request.headers.back().substr(request.headers.back().find(' ') + 1)).mapped()
          : body;
  const std::string attempt_id = json::string_at(packet, "attempt_id");
  if (world_.strikes(FaultKind::cannot_start, plan.route.name) != nullptr) {
    world_.note(plan.route.name, attempt_id, "cannot be reached", Tone::fault);
    return done({.end = HttpEnd::unreachable});
  }
  if (auto refused = refusal_of(world_, plan.route, attempt_id, body)) return done(std::move(*refused));

  Conduct conduct = conduct_of(world_, plan.route.name, plan.habit, packet);
  ReviewRecord& record = begin_review(world_, plan.route, std::move(packet));
  Script script{.takes = conduct.end == Conduct::End::hangs ? std::nullopt : std::optional(conduct.takes),
                .timeout = request.timeout,
                .break_off = [done](bool timed_out) {
                  done({.end = timed_out ? HttpEnd::timed_out : HttpEnd::broken});
                }};
  if (is_model || !plan.answers_later) {
    const bool fails = conduct.end == Conduct::End::fails && (!is_model || conduct.text.empty());
    const HttpResult result = is_model ? completion(world_, plan.route, body, conduct, record)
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

// The provider acts at once, so a crash before its reply arrives loses only that.
void Reviewers::send_about_batches(const RoutePlan& plan, const HttpRequest& request,
                                   const std::stop_token& stop, const Http::Done& done) {
  start({.takes = world_.delay(world_.scenario.network),
         .timeout = request.timeout,
         .finish = [done, result = answer_about_batches(world_, plan, request, packets_)] { done(result); },
         .break_off = [done](bool /*timed_out*/) { done({.end = HttpEnd::broken}); }},
        stop);
}

}  // namespace bailiff::sim
