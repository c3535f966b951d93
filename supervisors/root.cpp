#include <map>

#include "actors/actors.hpp"
#include "messages/actors/actor.hpp"
#include "persistence/persistence_actor.hpp"
#include "supervisors/supervisors.hpp"

namespace bailiff {
namespace {

constexpr Millis first_pause = 50ms;
constexpr Millis longest_pause = 2s;
/// Long enough for a child to get TERM and then KILL.
constexpr Millis time_to_stop = 5s;

class RootSupervisor final : public Actor<RootHandle> {
 public:
  RootSupervisor(caf::actor_config& config, const Environment* environment)
      : Actor(config, "root"), environment_(*environment) {}

  void on_exit() override { tear_down(); }

 private:
  Behavior make_behavior() override {
    set_down_handler([this](caf::down_msg& down) { child_ended(down.source.id()); });
    build();
    return {
        [this](Incoming& incoming) { admit(std::move(incoming.call)); },
        [this](Ready& ready) {
          if (!manager_) return;
          damage_ = std::move(ready.damage);
          ready_ = true;
          pause_ = first_pause;
          for (Call& call : std::exchange(held_, {})) admit(std::move(call));
        },
        [this](const Rebuild&) { build(); },
        [this](const Stop& request) { stop(request); },
        [this](const StopNow&) { stop_now(); },
        [this](Appoint& appointment) {
          if (stopping_) return tear_down();
          next_tenure_ = std::move(appointment.tenure);
          children_.empty() ? build() : tear_down();
        },
    };
  }

  void build() {
    if (!children_.empty() || (environment_.shares_store && !next_tenure_)) return;
    tenure_ = std::exchange(next_tenure_, nullptr);
    auto& actors = system();
    // The store's thread takes jobs in order, so a commit still in flight ends before the store is reopened.
    persistence_ =
        adopt(spawn_persistence(actors, environment_.store, environment_.store_executor, environment_.metrics,
                                tenure_, std::exchange(built_before_, true) || tenure_));
    Staff staff{&environment_, persistence_, adopt(spawn_expiry(actors, environment_.clock)),
                adopt(spawn_reclaim(actors)), tenure_};
    if (!environment_.member_name.empty()) staff.nodes = nodes_ = adopt(spawn_nodes(actors, staff));
    if (environment_.dispatch != Dispatch::none && std::ranges::any_of(environment_.routes, &Route::is_api))
      staff.clerk = clerk_ = adopt(spawn_clerk(actors, staff));
    consumer_ = adopt(spawn_consumer(actors, staff));
    feed_ = adopt(spawn_feed(actors, staff));
    tell(persistence_, Listen{feed_});
    for (const Outlet& outlet : environment_.outlets) {
      if (environment_.dispatch == Dispatch::none) break;
      couriers_.push_back(adopt(spawn_courier(actors, staff, outlet)));
    }
    for (const auto& [notice, outlet] : environment_.notices)
      couriers_.push_back(adopt(spawn_notifier(actors, staff, notice, outlet)));
    for (const CourierHandle& courier : couriers_) tell(persistence_, Listen{courier});
    finishing_ = {staff.reclaim.id()};
    manager_ = adopt(spawn_manager(actors, staff, handle()));
  }

  template <class Handle>
  Handle adopt(Handle child) {
    monitor(child);
    children_.emplace(child.id(), caf::actor_cast<caf::actor>(child));
    return child;
  }

  // A call that is dropped answers for itself that the store is unavailable.
  void admit(Call call) {
    const bool lacks_the_helm = environment_.shares_store && !(tenure_ && tenure_->holds());
    if (lacks_the_helm || (!ready_ && stopping_)) return turn_away(call);
    if (!ready_) return held_.push_back(std::move(call));
    if (damage_ && !std::holds_alternative<Inspect>(call)) return refuse(call, *damage_);
    std::visit([this](auto& some) { forward(std::move(some)); }, call);
  }

  static void refuse(const Call& call, const Problem& problem) {
    turn_away(call);
    std::visit(
        [&](const auto& some) {
          if constexpr (requires { some.respond; }) some.respond(problem);
        },
        call);
  }

  static void turn_away(const Call& call) {
    if (const auto* news = std::get_if<WireNews>(&call)) news->wire->close();
  }

  void forward(WireNews news) { tell(nodes_, std::move(news)); }
  void forward(ListNodes call) { nodes_ ? tell(nodes_, std::move(call)) : call.respond(json::Array()); }
  void forward(Amend call) { tell(consumer_, std::move(call)); }
  void forward(AwaitNews call) { tell(feed_, std::move(call)); }
  void forward(EndWaits call) {
    tell(feed_, call);
    tell(manager_, call);
  }
  void forward(Inspect call) { tell(persistence_, std::move(call)); }
  template <class ForManager>
  void forward(ForManager call) {
    tell(manager_, std::move(call));
  }

  void child_ended(caf::actor_id id) {
    if (manager_ && !stopping_) log::warn("an actor has died, so the runtime starts again from the store");
    children_.erase(id);
    if (stopping_ && finishing_.erase(id) > 0 && !finishing_.empty()) return;
    tear_down();
    if (!children_.empty()) return;
    if (stopping_) return quit();
    tell_later(handle(), pause_, Rebuild{});
    pause_ = std::min(2 * pause_, longest_pause);
  }

  void tear_down() {
    for (const auto& [id, child] : children_) kill(child);
    // A commit of unknown outcome may yet land, unless the epoch is raised before the store is read again.
    if (tenure_ && !stopping_) tenure_->end();
    ready_ = false;
    for (const Call& call : std::exchange(held_, {})) turn_away(call);
    nodes_ = nullptr;
    clerk_ = nullptr;
    persistence_ = nullptr;
    consumer_ = nullptr;
    feed_ = nullptr;
    couriers_.clear();
    finishing_.clear();
    manager_ = nullptr;
  }

  void stop(const Stop& request) {
    stopping_ = true;
    held_.clear();
    if (children_.empty()) return quit();
    tell(manager_, request);
    if (clerk_) finishing_.insert(clerk_.id());
    tell(clerk_, request);
    for (const CourierHandle& courier : couriers_) {
      finishing_.insert(courier.id());
      tell(courier, request);
    }
    tell_later(handle(), request.patience + time_to_stop, StopNow{});
  }

  // The process has to wait for such a call anyway, and what it brings needs the actors once more.
  void stop_now() {
    const bool has_stragglers = std::ranges::any_of(environment_.adapters, &Adapter::has_stragglers);
    if (!std::exchange(had_stragglers_, has_stragglers) && !has_stragglers) return tear_down();
    tell_later(handle(), time_to_stop, StopNow{});
  }

  const Environment& environment_;
  std::map<caf::actor_id, caf::actor> children_;
  PersistenceHandle persistence_;
  ConsumerHandle consumer_;
  ManagerHandle manager_;
  FeedHandle feed_;
  NodesHandle nodes_;
  ClerkHandle clerk_;
  std::shared_ptr<Tenure> tenure_;
  std::shared_ptr<Tenure> next_tenure_;
  std::vector<CourierHandle> couriers_;
  /// A stop in good order waits for these to end by themselves: the couriers, the clerk, and the reclaim
  /// supervisor once it has nothing left to watch.
  std::set<caf::actor_id> finishing_;
  std::vector<Call> held_;
  /// What kept the manager from reading the queue.
  std::optional<Problem> damage_;
  Millis pause_ = first_pause;
  bool built_before_ = false;
  bool ready_ = false;
  bool stopping_ = false;
  bool had_stragglers_ = false;
};

}  // namespace

RootHandle spawn_root(caf::actor_system& system, const Environment& environment) {
  return system.spawn<RootSupervisor>(&environment);
}

}  // namespace bailiff
