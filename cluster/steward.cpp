#include "cluster/actors.hpp"
#include "messages/actors/actor.hpp"
#include "rules/routing/cluster.hpp"

namespace bailiff::cluster {
namespace {

/// A standby looks at the helm this often, and the active server confirms it half as often.
constexpr int pulses_per_tenure = 12;
constexpr Millis longest_pulse = 1s;
/// After so many short tenures in a row, it lets another server try.
constexpr int most_false_starts = 3;
constexpr Millis short_tenure = 30s;

class Steward final : public Actor<StewardHandle> {
 public:
  Steward(caf::actor_config& config, const Candidacy* candidacy, Role* role, RootHandle root,
          DeputyHandle deputy)
      : Actor(config, "steward"),
        candidacy_(*candidacy),
        self_(candidacy->self),
        role_(*role),
        root_(std::move(root)),
        deputy_(std::move(deputy)) {}

  // Without it the server could never become active again, so the process ends with the root.
  void on_exit() override {
    if (tenure_) tenure_->end();
    kill(std::exchange(root_, nullptr));
    kill(std::exchange(deputy_, nullptr));
    then_ = nullptr;
  }

 private:
  using Then = std::function<void(const HelmAnswered&)>;

  Behavior make_behavior() override {
    monitor(root_);
    monitor(deputy_);
    set_down_handler([this](caf::down_msg& down) { down.reason ? quit(down.reason) : retire(); });
    pulse();
    return {
        [this](const Pulse&) { pulse(); },
        [this](const HelmAnswered& answer) {
          note_trouble(answer.problem);
          const Then then = std::exchange(then_, nullptr);
          if (!answer.problem) then(answer);
          if (!root_ && !then_) retire();
        },
    };
  }

  void pulse() {
    tell_later(handle(), interval(), Pulse{});
    if (tenure_ && !tenure_->holds()) note_end_of_tenure();
    if (then_) return;
    if (false_starts_ >= most_false_starts) return make_way();
    if (!tenure_) return look();
    if (now() - confirmed_at_ >= 2 * interval()) confirm();
  }

  void note_end_of_tenure() {
    const bool has_run_out = now() >= confirmed_at_ + self_.tenure;
    false_starts_ = !has_run_out && now() - helmed_at_ < short_tenure ? false_starts_ + 1 : 0;
    step_down(has_run_out ? "it could not confirm its epoch in time" : "it starts again from the store");
  }

  // Or a server that cannot use the store, as after a migration by a newer one, would keep the helm for ever.
  void make_way() {
    log::warn("this server keeps failing, so it leaves the seat to another for a while");
    false_starts_ = 0;
    holds_back_until_ = now() + 2 * self_.tenure;
    ask([epoch = helmed_in_.value_or(0)](Helm& helm) { return helm.leave(epoch), HelmAnswered{}; },
        [](const HelmAnswered&) {});
  }

  void look() {
    ask([](Helm& helm) { return HelmAnswered{.seen = helm.look()}; },
        [this](const HelmAnswered& answer) {
          const rules::Vigil& vigil = vigil_.emplace(rules::after_look(vigil_, answer.seen.value(), now()));
          const std::optional<Occupant>& occupant = vigil.helm.occupant;
          follow(occupant && occupant->process != self_.process ? occupant : std::nullopt, vigil.helm.epoch);
          if (root_ && now() >= holds_back_until_ && rules::may_take_helm(vigil, self_, now()))
            take(vigil.helm);
        });
  }

  // A tenure runs from when we asked, as a standby may have begun to count as soon as the database knew.
  void take(const HelmState& seen) {
    ask([seen, self = self_](Helm& helm) { return HelmAnswered{.succeeded = helm.take(seen, self)}; },
        [this, epoch = seen.epoch + 1, began = now()](const HelmAnswered& answer) {
          if (!answer.succeeded) return;
          helmed_at_ = confirmed_at_ = began;
          helmed_in_ = epoch;
          tenure_ = std::make_shared<Tenure>(candidacy_.clock, epoch, began + self_.tenure);
          tell(root_, Appoint{tenure_});
          follow(std::nullopt, epoch);
          log::write(log::Level::info, "active", {{"epoch", std::to_string(epoch)}});
        });
  }

  void confirm() {
    ask([epoch = tenure_->epoch()](Helm& helm) { return HelmAnswered{.succeeded = helm.confirm(epoch)}; },
        [this, began = now()](const HelmAnswered& answer) {
          if (!tenure_) return;
          if (!answer.succeeded) return step_down("another server has taken over");
          tenure_->extend(began + self_.tenure);
          if (tenure_->holds()) confirmed_at_ = began;
        });
  }

  void step_down(std::string_view why) {
    log::write(log::Level::warn, "no longer active",
               {{"epoch", std::to_string(tenure_->epoch())}, {"cause", why}});
    std::exchange(tenure_, nullptr)->end();
    tell(root_, Appoint{});
  }

  void follow(const std::optional<Occupant>& other, std::int64_t epoch) {
    role_.set(tenure_, other);
    if (std::exchange(followed_, other) == other) return;
    tell(deputy_, Follow{other});
    if (other)
      log::write(log::Level::info, "standing by",
                 {{"active", other->name}, {"epoch", std::to_string(epoch)}});
  }

  /// The root has stopped in good order, so the next server need not wait.
  void retire() {
    root_ = nullptr;
    if (tenure_) std::exchange(tenure_, nullptr)->end();
    if (then_) return;
    const auto epoch = std::exchange(helmed_in_, std::nullopt);
    if (!epoch) return quit();
    ask([epoch = *epoch](Helm& helm) { return helm.leave(epoch), HelmAnswered{}; },
        [](const HelmAnswered&) {});
  }

  void ask(std::function<HelmAnswered(Helm&)> job, Then then) {
    then_ = std::move(then);
    candidacy_.executor->post([self = handle(), helm = candidacy_.helm, job = std::move(job)] {
      try {
        tell(self, job(*helm));
      } catch (const std::exception& error) {
        tell(self, HelmAnswered{.problem = error.what()});
      }
    });
  }

  void note_trouble(const std::optional<std::string>& problem) {
    if (std::exchange(is_in_trouble_, problem.has_value()) == problem.has_value()) return;
    problem ? log::warn("the database cannot be used: {}", *problem)
            : log::warn("the database can be used again");
  }

  Millis interval() const { return std::min(self_.tenure / pulses_per_tenure, longest_pulse); }
  Instant now() const { return candidacy_.clock.now().steady; }

  const Candidacy& candidacy_;
  const Occupant& self_;
  Role& role_;
  /// Null once it has stopped.
  RootHandle root_;
  DeputyHandle deputy_;

  /// Set while a call of the helm is under way.
  Then then_;
  std::optional<rules::Vigil> vigil_;
  std::optional<Occupant> followed_;
  std::shared_ptr<Tenure> tenure_;
  /// The last epoch that was ours.
  std::optional<std::int64_t> helmed_in_;
  Instant helmed_at_;
  Instant confirmed_at_;
  int false_starts_ = 0;
  Instant holds_back_until_;
  bool is_in_trouble_ = false;
};

}  // namespace

StewardHandle spawn_steward(caf::actor_system& system, const Candidacy& candidacy, Role& role,
                            const RootHandle& root, const DeputyHandle& deputy) {
  return system.spawn<Steward>(&candidacy, &role, root, deputy);
}

}  // namespace bailiff::cluster
