#include "actors/actors.hpp"
#include "cluster/actors.hpp"
#include "cluster/line.hpp"
#include "messages/actors/actor.hpp"
#include "supervisors/supervisors.hpp"

namespace bailiff::cluster {
namespace {

constexpr Millis pause_after_refusal = 1s;
/// After a drain's patience: for calls to be stopped, and for the server to hear of that.
constexpr Millis time_to_report = 5s;

/// Its calls go on while no server can be reached, and their outcomes are kept until one has settled them. So
/// a failover costs no call, and a reject that comes too late is still noted.
class NodeActor final : public Actor<NodeHandle> {
 public:
  NodeActor(caf::actor_config& config, const NodeSetup* setup) : Actor(config, "node"), setup_(*setup) {}

  void on_exit() override {
    for (const auto& [id, job] : jobs_) kill(job.worker);
    kill(std::exchange(expiry_, nullptr));
    jobs_.clear();
    line_.reset();
  }

 private:
  struct Job {
    /// Until it has reported.
    WorkerHandle worker;
    std::optional<Outcome> outcome;
    /// When to send the outcome; none while a report is on its way.
    std::optional<Instant> due;
  };

  Behavior make_behavior() override {
    expiry_ = spawn_expiry(system(), setup_.clock);
    monitor(expiry_);
    set_down_handler([this](caf::down_msg& down) {
      down.source.id() == expiry_.id() ? quit(down.reason) : note_end_of(down.source.id());
    });
    beat();
    // A worker's lease token is its attempt's id. The real one stays on the server, where the certificate
    // counts.
    return {
        [this](WireNews& news) {
          // After a stall, what waits on the line is about attempts that have been taken back.
          if (line_ && line_->is_silent(now())) hang_up("It does not answer.");
          if (line_ && line_->carries(news)) take(news);
          quit_if_drained();
        },
        [this](const Heartbeat& heartbeat) {
          if (is_joined()) line_.value().send(frame::Heartbeat{heartbeat.lease_token});
        },
        [this](Report& report) { conclude(report.lease_token, std::move(report.outcome.value())); },
        [this](const Pulse&) { beat(); },
        [this](const Stop& request) {
          stop_at_ = now() + request.patience;
          if (line_) line_->send(frame::Leave{});
          log::write(log::Level::info, "draining", {{"attempts", std::to_string(jobs_.size())}});
          quit_if_drained();
        },
    };
  }

  void beat() {
    tell_later(handle(), pulse, Pulse{});
    if (line_ && line_->is_silent(now())) hang_up("It does not answer.");
    line_ ? line_->ping_if_due(now()) : dial();
    for (auto& [id, job] : jobs_) {
      if (stop_at_ && *stop_at_ <= now()) tell(job.worker, StopWork{});
      report_if_due(id, job);
    }
    quit_if_drained();
  }

  void dial() {
    std::string address = std::exchange(hinted_, {});
    follows_hint_ = !address.empty();
    if (!follows_hint_) address = setup_.addresses[dials_++ % setup_.addresses.size()];
    frame::Join join{setup_.process, setup_.routes};
    for (const auto& [id, job] : jobs_) join.attempts.push_back(id);
    auto listener = [self = handle()](WireNews news) { tell(self, std::move(news)); };
    line_.emplace(setup_.dialler.dial(address, std::move(listener)), std::move(join), now());
    may_leave_ = false;
    if (stop_at_) line_->send(frame::Leave{});
  }

  void take(WireNews& news) {
    if (!news.frame) return hang_up(news.why_closed, news.needs_mending);
    line_.value().hear(*news.frame, now());
    std::visit([this](auto& frame) { serve(frame); }, *news.frame);
  }

  void hang_up(const std::string& why, bool needs_mending = false) {
    const std::string address = line_.value().address();
    if (std::exchange(troubles_[address], why) != why)
      log::write(log::Level::warn, is_joined() ? "disconnected" : "cannot join",
                 {{"address", address}, {"cause", why}});
    line_.reset();
    if (setup_.addresses[dials_ % setup_.addresses.size()] == address) ++dials_;
    refusals_ = needs_mending ? refusals_ + 1 : 0;
    if (has_ever_joined_ || refusals_ < setup_.addresses.size()) return;
    setup_.on_refused(fmt::format("Cannot join {}. {}", address, why));
    quit();
  }

  void serve(const frame::Welcome& welcome) {
    has_ever_joined_ = true;
    troubles_.clear();
    setup_.on_joined(welcome.server, line_.value().address());
    for (auto& [id, job] : jobs_) {
      job.due = now();
      report_if_due(id, job);
    }
  }

  void serve(const frame::Refusal& refusal) {
    hang_up(refusal.reason);
    // Two standbys may each name the other.
    if (follows_hint_ || refusal.address.empty()) return;
    hinted_ = refusal.address;
    dial();
  }

  void serve(const frame::Leave& /*echo*/) { may_leave_ = true; }

  void serve(frame::Assign& work) {
    const std::string id = work.packet.attempt_id;
    const auto [job, is_new] = jobs_.try_emplace(id);
    if (!is_new) return;
    const auto route = std::ranges::find(setup_.routes, work.route, &Route::name);
    if (stop_at_ || route == setup_.routes.end() || route->obstacle) {
      return conclude(id, Failure{.blame = Blame::runtime,
                                  .code = "undelivered",
                                  .detail = "The node was stopping, or no longer has the route.",
                                  .is_free = true});
    }
    job->second.worker = spawn_worker(
        system(),
        {.errand = {{std::move(work.packet), id, work.lease}, setup_.clock.now().wall, std::move(work.terms)},
         .adapter = setup_.adapters.at(route - setup_.routes.begin()).get(),
         .clock = &setup_.clock,
         .expiry = expiry_,
         .owner = handle()});
    monitor(job->second.worker);
    log::write(log::Level::debug, "call started", {{"attempt_id", id}, {"route", route->name}});
  }

  void serve(const frame::Recall& recall) {
    if (const auto job = jobs_.find(recall.attempt_id); job != jobs_.end())
      tell(job->second.worker, StopWork{});
  }

  void serve(const frame::Noted& noted) {
    const auto job = jobs_.find(noted.attempt_id);
    if (job == jobs_.end() || !job->second.outcome) return;
    noted.is_settled ? (void)jobs_.erase(job) : (void)(job->second.due = now() + pause_after_refusal);
  }

  static void serve(const auto& /*other*/) {}

  void note_end_of(caf::actor_id worker) {
    const auto job = std::ranges::find_if(
        jobs_, [&](const auto& entry) { return entry.second.worker && entry.second.worker.id() == worker; });
    if (job != jobs_.end())
      conclude(job->first, Failure{.code = "actor_died", .detail = "The actor that ran this attempt died."});
  }

  void conclude(const std::string& id, Outcome outcome) {
    Job& job = jobs_.at(id) = {.outcome = std::move(outcome), .due = now()};
    report_if_due(id, job);
  }

  void report_if_due(const std::string& id, Job& job) {
    if (!job.outcome || !job.due || now() < *job.due || !is_joined()) return;
    job.due.reset();
    line_.value().send(frame::Report{id, *job.outcome});
  }

  void quit_if_drained() {
    if (!stop_at_) return;
    if (jobs_.empty() && (may_leave_ || !is_joined())) return quit();
    if (now() < *stop_at_ + time_to_report) return;
    log::warn("{} attempts could not be reported, so the server will take them back", jobs_.size());
    quit();
  }

  bool is_joined() const { return line_ && line_->is_welcomed(); }
  Instant now() const { return setup_.clock.now().steady; }

  const NodeSetup& setup_;
  ExpiryHandle expiry_;
  std::map<std::string, Job> jobs_;

  std::optional<Line> line_;
  std::size_t dials_ = 0;
  /// Where a standby has said that the active server is.
  std::string hinted_;
  bool follows_hint_ = false;
  /// What last went wrong at each address, so that it is logged once.
  std::map<std::string, std::string> troubles_;
  std::size_t refusals_ = 0;
  bool has_ever_joined_ = false;

  /// Once it is draining: when the calls that still run are stopped.
  std::optional<Instant> stop_at_;
  /// The server knows that it is leaving, so no attempt is on its way.
  bool may_leave_ = false;
};

}  // namespace

NodeHandle spawn_node(caf::actor_system& system, const NodeSetup& setup) {
  return system.spawn<NodeActor>(&setup);
}

}  // namespace bailiff::cluster
