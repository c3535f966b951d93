#include "sim/cast/cast.hpp"

#include "sim/cast/conduct.hpp"
#include "sim/cast/players.hpp"

namespace bailiff::sim {

Cast::Cast(World& world, Network& network, const Deployment& deployment)
    : world_(world), network_(network), deployment_(deployment) {
  const Scenario& scenario = world.scenario;
  world.answer_later = [this](const std::string& route, const json::Value& packet, const Conduct& conduct) {
    extras_.emplace_back(make_later_answer(world_, network_, route, packet, conduct))
        ->start_at(world_.now() + conduct.takes);
  };
  scenario.is_cluster() ? world.agenda.at(-500ms, [this] { make_tokens(); }) : make_tokens();
}

void Cast::make_tokens() {
  const Scenario& scenario = world_.scenario;
  make_token(pipeline_name,
             {{"scopes", json::Array{"manage", "work", std::string("grant:").append(permission_name)}}});
  for (const WorkerPlan& plan : scenario.workers) {
    if (!plan.is_author)
      make_token(plan.name,
                 {{"scopes", json::Array{"work"}}, {"worker_classes", json::Array{plan.worker_class}}});
  }
  if (std::ranges::any_of(scenario.consumers,
                          [](const ConsumerPlan& plan) { return !plan.consumer.idempotent; }))
    make_token("operator", {{"scopes", json::Array{"manage"}}});
  if (std::ranges::any_of(scenario.routes,
                          [](const RoutePlan& plan) { return plan.route.kind == RouteKind::human; }) ||
      std::ranges::any_of(scenario.handoffs,
                          [](const HandoffPlan& plan) { return plan.relay_at.has_value(); })) {
    for (std::int64_t number = 1; number <= scenario.people; ++number)
      make_token(Scenario::person(number), {{"scopes", json::Array{"observe", "work", "relay"}}});
  }
  if (std::ranges::count(scenario.faults, FaultKind::trespass, &Fault::kind) > 0) {
    make_token("intruder",
               {{"scopes", json::Array{"manage", "work"}}, {"resource_prefix", intruders_corner}});
    make_token("reader", {{"scopes", json::Array{"observe"}}});
  }
}

void Cast::make_token(const std::string& name, json::Object terms) {
  ++tokens_awaited_;
  terms["name"] = name;
  network_.call({"operator", "local"}, "create_token", std::move(terms),
                [this, name](const CallRecord& call) {
                  secrets_[name] = json::string_at(call.reply, "token");
                  if (!call.succeeded())
                    world_.mishaps.emplace_back("A token could not be made, though no fault had struck.");
                  if (--tokens_awaited_ == 0) enter();
                });
}

void Cast::enter() {
  const Scenario& scenario = world_.scenario;
  for (std::int64_t number = 1; number <= scenario.pipelines; ++number) {
    pipelines_.push_back(make_pipeline(world_, network_, identity(scenario.pipeline(number), pipeline_name)));
    pipelines_.back()->start_at(0ms);
  }
  for (const WorkerPlan& plan : scenario.workers) {
    workers_.push_back(
        make_worker(world_, network_, identity(plan.name, plan.is_author ? pipeline_name : plan.name), plan));
    workers_.back()->start_at(plan.starts);
  }
  for (std::int64_t number = 1; secrets_.contains(Scenario::person(number)) && number <= scenario.people;
       ++number) {
    const std::string name = Scenario::person(number);
    people_.emplace_back(make_person(world_, network_, identity(name, name)))->start_at(0ms);
  }
  if (!secrets_.contains("operator")) return;
  operator_ = make_operator(world_, network_, identity("operator", "operator"), deployment_);
  operator_->start_at(0ms);
}

Identity Cast::identity(const std::string& client, const std::string& caller) const {
  return {client, caller, secrets_.at(caller)};
}

bool Cast::suffer(const Fault& fault) {
  using enum FaultKind;
  if (fault.kind == FaultKind::trespass) {
    sim::trespass(world_, network_, identity("intruder", "intruder"), identity("intruder", "reader"));
    return true;
  }
  if (describe(fault.kind).erases()) {
    const auto& plans = world_.scenario.handoffs;
    if (fault.kind == forget && plans.empty()) return false;
    const auto resource = fault.kind == forget ? std::optional(world_.dice.pick(plans).name) : std::nullopt;
    world_.note("operator", resource.value_or(""),
                resource ? "asks to forget it" : "prunes all that is finished", Tone::fault);
    extras_.emplace_back(make_eraser(world_, network_, resource))->start_at(world_.now());
    return true;
  }
  Player* victim =
      pick(fault.target, fault.kind != kill_pipeline, fault.kind == kill_pipeline || fault.kind == partition);
  if (victim == nullptr) return false;
  if (fault.kind == partition) {
    network_.cut_off(victim->name(), fault.lasts);
    return true;
  }
  return fault.kind == pause_worker ? victim->pause(fault.lasts) : victim->kill(fault.lasts);
}

Player* Cast::pick(std::string_view target, bool among_workers, bool among_pipelines) {
  std::vector<Player*> named;
  for (const auto& worker : workers_) {
    if (among_workers && (target.empty() || worker->name() == target)) named.push_back(worker.get());
  }
  for (const auto& pipeline : pipelines_) {
    if (among_pipelines && (target.empty() || target == pipeline_name)) named.push_back(pipeline.get());
  }
  return named.empty() ? nullptr : world_.dice.pick(named);
}

bool Cast::is_busy() const {
  return tokens_awaited_ > 0 || std::ranges::any_of(people_, &Player::is_busy) ||
         std::ranges::any_of(workers_, &Player::is_busy) ||
         std::ranges::any_of(pipelines_, &Player::is_busy) || std::ranges::any_of(extras_, &Player::is_busy);
}

}  // namespace bailiff::sim
