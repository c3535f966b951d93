#include "actors/clerk/clerk.hpp"

namespace bailiff {
namespace {

/// A stop waits for a step that is due this soon.
constexpr Millis moment = 100ms;

}  // namespace

ClerkActor::ClerkActor(caf::actor_config& config, const Staff& staff)
    : Actor(config, "clerk"),
      environment_(*staff.environment),
      expiry_(staff.expiry),
      tenure_(staff.tenure),
      store_(this, staff.persistence),
      trays_(environment_.routes.size()) {}

void ClerkActor::on_exit() {
  stop_.request_stop();
  store_.close();
  jobs_.clear();
  expiry_ = nullptr;
  manager_ = nullptr;
}

ClerkActor::Behavior ClerkActor::make_behavior() {
  return {
      [this](Subscribe& subscription) {
        manager_ = std::move(subscription.manager);
        load();
      },
      [this](Enlist& given) {
        is_loaded_ ? enlist(std::move(given)) : early_.push_back(std::move(given));
        advance();
      },
      [this](const DeskAnswered& answer) {
        take(jobs_.at(answer.batch_id), std::move(*answer.news));
        advance();
      },
      [this](const Alarm&) {
        alarm_.reset();
        advance();
      },
      [this](const Stop& request) {
        stop_at_ = now().steady + request.patience;
        manager_ ? advance() : quit();
      },
  };
}

void ClerkActor::load() {
  store_.read(
      [](Store& store) {
        std::vector<std::pair<Batch, bool>> open;
        for (const Batch& batch : store.open_batches())
          open.emplace_back(batch, has_running_attempts(store, batch.entries));
        return open;
      },
      [this](auto open) {
        if (!open && open.error().code != Code::store_damaged) return die(open.error());
        if (open) {
          for (auto& [batch, is_running] : *open) take_up(std::move(batch), is_running);
        } else {
          damage_ = open.error().detail;
        }
        is_loaded_ = true;
        for (Enlist& given : std::exchange(early_, {})) enlist(std::move(given));
        advance();
      });
}

void ClerkActor::take_up(Batch batch, bool has_running_attempts) {
  const auto& routes = environment_.routes;
  const auto route = std::ranges::find(routes, batch.route, &Route::name);
  if (route == routes.end() || !route->is_api()) return;
  known_.insert(batch.entries.begin(), batch.entries.end());
  Job& job = add_job(route - routes.begin(), std::move(batch));
  job.has_running_attempts = has_running_attempts;
  if (has_running_attempts) trays_[job.route].room = job.batch.room;
  job.is_stranded = route->obstacle || job.batch.destination != rules::destination_of(*route);
  job.is_at_rest = job.is_stranded || !has_running_attempts;
  if (job.is_stranded && has_running_attempts)
    job.trouble = route->obstacle.value_or(
        "The judge's base_url has changed. Change it back to collect the batch, or cancel and retry.");
}

void ClerkActor::advance() {
  const Instant time = now().steady;
  if (stop_at_ && *stop_at_ <= time) return quit();
  std::optional<Instant> next = stop_at_;
  for (std::size_t route = 0; is_loaded_ && !stop_at_ && route < trays_.size(); ++route) {
    if (auto strays = std::exchange(trays_[route].strays, {}); !strays.empty())
      turn_back(add_job(route, {.id = strays.front().attempt_id, .entries = strays}), {},
                rules::never_sent());
    const auto due = packing_time(route);
    due && *due <= time ? pack(route, std::make_shared<Parcel>()) : void(next = earlier(next, due));
  }
  bool has_work = false;
  for (auto entry = jobs_.begin(); entry != jobs_.end();) {
    Job& job = entry++->second;
    if (job.batch.revision == 0 && job.is_answered) {
      drop(job);
      continue;
    }
    if (!job.is_busy && may_step(job) && job.due <= time) step(job);
    has_work = has_work || job.is_busy || (may_step(job) && job.due <= time + moment);
    if (!job.is_busy && may_step(job)) next = earlier(next, std::optional(job.due));
  }
  if (stop_at_ && !has_work && is_loaded_) return quit();
  for (std::size_t route = 0; is_loaded_ && route < trays_.size(); ++route) report_if_at_rest(route);
  if (std::exchange(alarm_, next) != next) tell(expiry_, SetAlarm{handle(), next});
}

// On the way out, it only finishes what it has begun, and has texts deleted that are no longer needed.
bool ClerkActor::may_step(const Job& job) const {
  if (job.is_stranded) return false;
  return (is_needed_ && !stop_at_) || job.unstored || job.lines || job.receipts || job.is_answered ||
         !job.has_running_attempts;
}

void ClerkActor::report_if_at_rest(std::size_t route) {
  Tray& tray = trays_[route];
  if (tray.is_packing || packing_time(route) || !tray.strays.empty()) return;
  std::string trouble = damage_;
  for (const auto& [id, job] : jobs_) {
    if (job.route == route && !job.is_at_rest) return;
    if (job.route == route && job.has_running_attempts && trouble.empty()) trouble = job.trouble;
  }
  if (tray.news.enlisted == 0 && tray.news.trouble == trouble && !tray.news.has_ordered) return;
  tell(manager_, BatchesAtRest{route, tray.news.enlisted, tray.news.has_ordered, trouble});
  tray.news = {.trouble = std::move(trouble)};
}

void ClerkActor::drop(const Job& job) {
  for (const BatchEntry& entry : job.batch.entries) known_.erase(entry);
  jobs_.erase(std::string(job.batch.id));
}

bool ClerkActor::has_running_attempts(Store& store, const std::vector<BatchEntry>& entries) {
  return std::ranges::any_of(entries, [&](const BatchEntry& entry) {
    bool is_running = false;
    damage_in([&] { is_running = rules::is_running(entry, store.handoff(entry.key)); });
    return is_running;
  });
}

ClerkHandle spawn_clerk(caf::actor_system& system, const Staff& staff) {
  return system.spawn<ClerkActor>(staff);
}

}  // namespace bailiff
