#include "sim/world/stepped_actors.hpp"

#include <caf/actor_system_config.hpp>
#include <caf/scheduler/test_coordinator.hpp>

#include "cluster/actors.hpp"
#include "messages/actors/actor.hpp"
#include "supervisors/supervisors.hpp"

namespace bailiff::sim {
namespace {

struct SteppedConfig : caf::actor_system_config {
  SteppedConfig() {
    set("scheduler.policy", caf::atom("testing"));
    set("logger.inline-output", true);
  }
};

}  // namespace

struct SteppedActors::Parts {
  const Environment* environment = nullptr;
  SteppedConfig config;
  caf::actor_system system{config};
  caf::scheduler::test_coordinator& scheduler =
      dynamic_cast<caf::scheduler::test_coordinator&>(system.scheduler());
  RootHandle root;
  cluster::NodeHandle node;
  std::optional<cluster::Membership> membership;
  std::map<Id, std::pair<std::string, caf::actor_addr>> living;
  bool root_has_ended = false;

  [[nodiscard]] caf::local_actor& actor_at(std::size_t place) const {
    return *static_cast<caf::scheduled_actor*>(scheduler.jobs.at(place));
  }
};

SteppedActors::SteppedActors(Instant now) : parts_(std::make_unique<Parts>()) {
  // CAF starts a few actors of its own.
  parts_->scheduler.run();
  parts_->scheduler.clock().current_time = now;
}

void SteppedActors::start(const Environment& environment) {
  parts_->environment = &environment;
  parts_->root = spawn_root(parts_->system, environment);
}

void SteppedActors::start(const cluster::NodeSetup& setup) {
  parts_->node = cluster::spawn_node(parts_->system, setup);
}

cluster::Membership& SteppedActors::join(cluster::Candidacy candidacy, Dialler& dialler) {
  return parts_->membership.emplace(parts_->system, caf::actor_cast<caf::actor>(parts_->root),
                                    std::move(candidacy), &dialler);
}

SteppedActors::~SteppedActors() = default;

void SteppedActors::send(Call call) {
  tell(parts_->root, Incoming{std::move(call)});
}

const StoreIdentity& SteppedActors::identity() const {
  return parts_->environment->store.identity();
}

std::size_t SteppedActors::runnable() const {
  return parts_->scheduler.jobs.size();
}

SteppedActors::Id SteppedActors::id_at(std::size_t place) const {
  return parts_->actor_at(place).id();
}

std::optional<std::string> SteppedActors::run(std::size_t place) {
  caf::local_actor& actor = parts_->actor_at(place);
  const caf::strong_actor_ptr kept(actor.ctrl());
  if (!parts_->living.contains(actor.id()) && std::ranges::count(actor_roles, actor.name()) > 0)
    parts_->living.emplace(actor.id(), std::pair(actor.name(), actor.address()));

  auto& jobs = parts_->scheduler.jobs;
  std::rotate(jobs.begin(), jobs.begin() + place, jobs.begin() + place + 1);
  parts_->scheduler.run_once();

  if (!actor.getf(caf::abstract_actor::is_cleaned_up_flag)) return std::nullopt;
  parts_->living.erase(actor.id());
  parts_->root_has_ended =
      parts_->root_has_ended || actor.id() == (parts_->root ? parts_->root.id() : parts_->node.id());
  if (actor.fail_state() == caf::exit_reason::unhandled_exception) return actor.name();
  return std::nullopt;
}

std::optional<Instant> SteppedActors::next_timer() const {
  const auto& timers = parts_->scheduler.clock().schedule();
  return timers.empty() ? std::nullopt : std::optional(std::chrono::ceil<Millis>(timers.begin()->first));
}

void SteppedActors::set_time(Instant now) {
  parts_->scheduler.advance_time(now - parts_->scheduler.clock().now());
}

std::vector<std::pair<SteppedActors::Id, std::string>> SteppedActors::living(std::string_view role) const {
  std::vector<std::pair<Id, std::string>> found;
  for (const auto& [id, actor] : parts_->living) {
    if (role.empty() || actor.first == role) found.emplace_back(id, actor.first);
  }
  return found;
}

void SteppedActors::kill(Id id) {
  bailiff::kill(caf::actor_cast<caf::actor>(parts_->living.at(id).second));
}

void SteppedActors::stop(Millis patience) {
  tell(parts_->root, Stop{patience});
  tell(parts_->node, Stop{patience});
}

bool SteppedActors::root_has_ended() const {
  return parts_->root_has_ended;
}

bool SteppedActors::all_have_ended() const {
  return parts_->system.registry().running() == 0;
}

void SteppedActors::halt() {
  bailiff::kill(parts_->root);
  bailiff::kill(parts_->node);
  do {
    for (const auto& [id, role] : living({})) kill(id);
    while (runnable() > 0) run(0);
    parts_->scheduler.clock().cancel_all();
  } while (runnable() > 0 || (!all_have_ended() && !parts_->living.empty()));
}

}  // namespace bailiff::sim
