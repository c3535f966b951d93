#include <algorithm>

#include "actors/lease/lease.hpp"
#include "rules/effects/consumption.hpp"
#include "rules/panels/panel.hpp"

namespace bailiff {
namespace {

constexpr std::size_t largest_kept_texts_bytes = 32768;

std::size_t size_of(const Texts& texts) {
  return texts.question.size() + texts.enclosures.size() + texts.withheld.size() + texts.output.size();
}

/// Texts that cannot be read are as good as altered: the attempt then fails, and says so.
std::shared_ptr<const Texts> read_texts(Store& store, HandoffKey key) {
  try {
    return store.texts(key, Parts::all);
  } catch (const StoreError& error) {
    if (error.fault() != StoreFault::damaged) throw;
    return std::make_shared<const Texts>();
  }
}

}  // namespace

LeaseActor::LeaseActor(caf::actor_config& config, const Staff& staff, ManagerHandle manager, Charge charge,
                       bool stays_awake)
    : Actor(config, "lease"),
      environment_(*staff.environment),
      staff_(staff),
      manager_(std::move(manager)),
      store_(this, staff.persistence),
      key_(std::visit([](const auto& some) { return some.key; }, charge)),
      stays_awake_(stays_awake) {
  // What the actors before us had no time to store comes first, or its question would be asked again.
  if (!std::holds_alternative<AttemptCall>(charge)) {
    for (auto& held : environment_.in_hand->of(key_)) inbox_.emplace_back(std::move(held));
  }
  std::visit([this](auto& some) { inbox_.emplace_back(std::move(some)); }, charge);
}

void LeaseActor::on_exit() {
  kill(worker_);
  store_.close();
  inbox_.clear();
  dossier_ = nullptr;
  staff_ = {};
  manager_ = nullptr;
  worker_ = nullptr;
}

LeaseActor::Behavior LeaseActor::make_behavior() {
  serve_next();
  return {
      [this](Alarm& alarm) { receive(alarm); },
      [this](Heartbeat& heartbeat) { receive(std::move(heartbeat)); },
      [this](Report& report) { receive(std::move(report)); },
      [this](WorkerDied& died) { receive(died); },
      [this](NodeLost& lost) { receive(lost); },
      [this](CancelAttempt& cancel) { receive(std::move(cancel)); },
      [this](AttemptCall& call) {
        store_is_down_ && !should_hold(call) ? call.respond(cannot_write()) : receive(std::move(call));
      },
      [this](Reissue& reissue) { receive(reissue); },
      [this](Release& release) { receive(release); },
      [this](Retire& retire) {
        if (retire.has_ended && dossier_ && dossier_->handoff.is_seat() && is_active()) stale_ = true;
        receive(retire);
      },
      [this](Resume&) { resume(); },
  };
}

void LeaseActor::receive(Request request) {
  // A reply can come just as its worker dies, and after this attempt has begun. It may be a reject.
  const auto* call = std::get_if<AttemptCall>(&request);
  if (std::holds_alternative<Report>(request) || (call != nullptr && is_answer(*call))) {
    for (auto& held : environment_.in_hand->of(key_)) {
      if (held.attempt_number < number_) inbox_.emplace_back(std::move(held));
    }
  }
  inbox_.push_back(std::move(request));
  serve_next();
}

// A request stays at the front of the inbox until it is done, so it is served again after a reload or a
// pause.
void LeaseActor::serve_next() {
  while (!busy_ && !inbox_.empty()) {
    if (doze_ && serve_dozing(inbox_.front())) {
      pop_request();
      continue;
    }
    if (stale_ || lacks_texts_for(inbox_.front())) return load();
    std::visit([this](auto& request) { serve(request); }, inbox_.front());
    if (busy_) return;
    pop_request();
  }
  if (busy_) return;
  if (!retired_ || worker_) return rest();
  tell(staff_.expiry, SetAlarm{handle()});
  quit();
}

void LeaseActor::resume() {
  busy_ = false;
  serve_next();
}

void LeaseActor::pop_request() {
  inbox_.pop_front();
  // Its worker's heartbeats were refused meanwhile.
  if (std::exchange(store_is_down_, false) && is_active() && environment_.dispatch != Dispatch::none)
    set_term(rules::during_outage(term_, now().steady));
}

void LeaseActor::finish_request() {
  pop_request();
  resume();
}

void LeaseActor::rest() {
  if (!dossier_) return;
  if (dossier_->texts && (!stays_awake_ || size_of(*dossier_->texts) > largest_kept_texts_bytes))
    dossier_->texts = nullptr;
  if (stays_awake_ || stale_ || worker_ || !is_active()) return;
  const Attempt& attempt = own_attempt();
  const bool renews_in_memory = !attempt.is_by_hand() && !rules::renewal_needs_storing(attempt);
  doze_ = std::make_unique<Doze>(
      Doze{renews_in_memory ? std::optional(attempt.owner) : std::nullopt, attempt.expires_at});
  dossier_ = nullptr;
  stale_ = true;
}

bool LeaseActor::serve_dozing(Request& request) {
  if (auto* alarm = std::get_if<Alarm>(&request)) return !lapse_at(*alarm);
  if (std::holds_alternative<Retire>(request)) {
    retired_ = true;
    return true;
  }
  const auto* call = std::get_if<AttemptCall>(&request);
  if (call == nullptr || call->outcome || call->number != number_ || call->caller != doze_->renewer)
    return false;
  renew(call->respond);
  return true;
}

bool LeaseActor::lacks_texts_for(const Request& request) const {
  if (dossier_ && dossier_->texts) return false;
  if (const auto* call = std::get_if<AttemptCall>(&request)) return call->outcome != nullptr;
  if (const auto* report = std::get_if<Report>(&request)) return report->outcome.has_value();
  // A seat that fails may open the tie-break, which is a copy of the question.
  if (dossier_ && dossier_->handoff.is_seat())
    return !std::holds_alternative<Heartbeat>(request) && !std::holds_alternative<Retire>(request);
  return std::holds_alternative<rules::Turn>(request) || std::holds_alternative<Pull>(request) ||
         std::holds_alternative<OutcomesInHand::Held>(request) ||
         std::holds_alternative<WorkerDied>(request) || std::holds_alternative<Reissue>(request) ||
         std::holds_alternative<CancelAttempt>(request);
}

void LeaseActor::load() {
  busy_ = true;
  const bool with_texts = lacks_texts_for(inbox_.front());
  store_.read(
      [key = key_, with_state = stale_, with_texts](Store& store) {
        return std::pair(with_state ? std::optional(store.with_kin(store.handoff(key))) : std::nullopt,
                         with_texts ? read_texts(store, key) : nullptr);
      },
      [this](auto loaded) {
        if (!loaded)
          return loaded.error().code == Code::store_damaged ? turn_away(loaded.error()) : wait_for_store();
        auto& [handoff, texts] = *loaded;
        if (!dossier_) dossier_ = std::make_unique<Dossier>();
        if (handoff) move_to(std::move(*handoff));
        if (const auto doze = std::move(doze_)) expiry() = doze->expires_at;
        if (handoff) stale_ = false;
        if (texts) take(std::move(texts));
        resume();
      });
}

void LeaseActor::turn_away(const Problem& damage) {
  const auto* call = std::get_if<AttemptCall>(&inbox_.front());
  if (call == nullptr || number_ != 0) return wait_for_store();
  call->respond(damage);
  quit();
}

// An answer must not be held to a contract that has been altered since the claim.
void LeaseActor::take(std::shared_ptr<const Texts> texts) {
  dossier_->texts = std::move(texts);
  if (is_active() && !rules::question_is_intact(*dossier_))
    inbox_.emplace_front(Orphan{key_, number_, rules::Loss::question_damaged});
}

void LeaseActor::wait_for_store() {
  announce_recovery();
  Request& request = inbox_.front();
  if (auto* turn = std::get_if<rules::Turn>(&request)) turn->revision = 0;
  if (auto* pull = std::get_if<Pull>(&request); pull != nullptr && std::exchange(pull->revision, 0) != 0)
    tell(manager_, Granted{key_, pull->claim});
  if (const auto* call = std::get_if<AttemptCall>(&request)) {
    call->respond(cannot_write());
    if (!is_answer(*call)) return finish_request();
  }
  if (std::holds_alternative<Alarm>(request) && (!stale_ || doze_)) {
    set_term(rules::during_outage(term_, now().steady));
    return finish_request();
  }
  store_is_down_ = true;
  tell_later(handle(), pause_for_store, Resume{});
}

bool LeaseActor::is_answer(const AttemptCall& call) {
  return call.outcome && std::holds_alternative<Answer>(*call.outcome);
}

bool LeaseActor::should_hold(const AttemptCall& call) const {
  return is_answer(call) && std::ranges::none_of(inbox_, [](const Request& request) {
           return std::holds_alternative<AttemptCall>(request);
         });
}

Transaction LeaseActor::with_consequences(Change change) const {
  if (!dossier_->handoff.is_seat()) return {std::move(change)};
  return rules::with_consequences(*dossier_, std::move(change), {identity(), environment_.consumers},
                                  {now().wall});
}

void LeaseActor::commit(Change change, std::function<void()> then) {
  busy_ = true;
  Transaction transaction = with_consequences(std::move(change));
  Handoff after = rules::as_left_by(transaction, dossier_->handoff);
  store_.commit(std::move(transaction),
                [this, after = std::move(after), then = std::move(then)](CommitStatus status) mutable {
                  if (status == CommitStatus::unavailable) return wait_for_store();
                  if (status == CommitStatus::refused) {
                    // A claim that its session's cap refuses would be refused for ever.
                    if (auto* turn = std::get_if<rules::Turn>(&inbox_.front())) turn->revision = 0;
                    stale_ = true;
                    return resume();
                  }
                  move_to(std::move(after));
                  if (then) then();
                  finish_request();
                });
}

void LeaseActor::serve(const Retire& /*retire*/) {
  retired_ = true;
}

LeaseHandle spawn_lease(caf::actor_system& system, const Staff& staff, const ManagerHandle& manager,
                        Charge charge, bool stays_awake) {
  return system.spawn<LeaseActor>(staff, manager, std::move(charge), stays_awake);
}

}  // namespace bailiff
