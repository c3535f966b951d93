#include <algorithm>

#include "actors/manager/manager.hpp"
#include "messages/views.hpp"
#include "rules/amendments.hpp"
#include "rules/authority/authority.hpp"
#include "rules/intake/asking.hpp"

namespace bailiff {
namespace {

std::optional<Problem> check_found(const std::optional<Dossier>& dossier, const std::string& id,
                                   const Caller& caller) {
  return dossier ? rules::check_reach(caller, dossier->handoff) : no_such_handoff(id);
}

std::optional<Problem> check_control(const std::optional<Dossier>& dossier, const std::string& id,
                                     const Caller& caller) {
  return dossier ? rules::check_control(caller, dossier->handoff) : no_such_handoff(id);
}

HandoffPage read_page(Store& store, const HandoffFilter& filter) {
  const Listed listed = store.list(filter);
  HandoffPage page{.resume_after = listed.resume_after};
  std::size_t bytes = 0;
  for (const HandoffKey key : listed.keys) {
    if (bytes > max_page_bytes) {
      page.resume_after = page.sightings.back().dossier.handoff.key;
      break;
    }
    Dossier& dossier = page.sightings.emplace_back(store.dossier(key, Parts::all_but_question)).dossier;
    store.add_copies_to_related(dossier);
    const Texts& texts = *dossier.texts;
    bytes += texts.enclosures.size() + texts.withheld.size() + texts.output.size();
    for (const auto& [seat, output] : texts.votes) bytes += output.size();
  }
  return page;
}

std::vector<HandoffKey> in_states(Store& store, HandoffFilter filter, std::initializer_list<State> states) {
  std::vector<HandoffKey> keys;
  for (const State state : states) {
    filter.state = state;
    std::ranges::copy(store.gather(&Store::list, filter), std::back_inserter(keys));
  }
  std::ranges::sort(keys);
  keys.resize(std::min(std::ssize(keys), filter.limit));
  return keys;
}

Expected<Resumption> read_resumption(Store& store, const std::string& session_id,
                                     const std::optional<std::string>& consumer, const Caller& caller,
                                     std::int64_t limit) {
  Resumption read{.session = store.session(session_id)};
  if (read.session.revision == 0 && !store.is_named(session_id)) {
    return Problem{Code::not_found,
                   "There is no such session. A handoff or an event that names it creates it, as does a "
                   "write with expected_version 0."};
  }
  if (rules::owner_to_check(caller, session_id)) {
    if (auto problem = rules::check_session_owner(caller, store.owner_of(session_id))) return *problem;
  }
  const Limits& limits = caller.limits;
  read.state = store.state_of(read.session);
  // A panel stands for its seats, or a manager would apply each vote as a verdict. Nor is a measurement one.
  HandoffFilter filter{.source_session_id = session_id,
                       .without_seats = true,
                       .without_asides = true,
                       .limits = limits,
                       .limit = limit};
  for (const HandoffKey key :
       in_states(store, filter, {State::queued, State::leased, State::failed, State::cancelled}))
    read.open.push_back({{store.with_kin(store.handoff(key))}});
  filter.unconsumed_by = consumer;
  filter.without_pruned = true;
  for (const HandoffKey key : consumer ? in_states(store, filter, {State::validated, State::consumed})
                                       : in_states(store, filter, {State::validated}))
    read.unconsumed.push_back(store.handoff(key));
  for (const std::int64_t number :
       store.gather(&Store::list_open_effects, {.session_id = session_id, .limits = limits, .limit = limit}))
    read.unconfirmed.push_back(store.open_effect(number));
  return read;
}

}  // namespace

void ManagerActor::submit(const Submit& call) {
  auto read_first = [this, call] {
    const auto rule = [this, call](const Found& found) {
      return rules::decide(call, found, court(), now().wall);
    };
    store_.amend(rules::lookup_for(call), rule, call.respond, call.request_key);
  };
  if (call.checkpoint || call.submission->item) return read_first();
  // Most submits are new, so the write is tried first. The store refuses a repeat in memory.
  store_.carry_out(rules::ask_unread(*call.submission, now().wall), call.respond, call.request_key,
                   [read_first = std::move(read_first)](CommitStatus status) {
                     if (status == CommitStatus::refused) read_first();
                   });
}

void ManagerActor::cancel(const Cancel& call) {
  const auto rule = [this, call](const Found& found) -> std::optional<Expected<Decision>> {
    if (auto problem = check_control(found.dossier, call.handoff_id, call.caller)) return *problem;
    const Dossier& dossier = found.dossier.value();
    if (dossier.handoff.active_attempt() != nullptr) {
      const auto lease = leases_.find(dossier.handoff.key);
      if (lease == leases_.end()) return interrupted();
      tell(lease->second.actor, CancelAttempt{call, dossier.related});
      return std::nullopt;
    }
    const rules::Occasion occasion{now().wall, call.caller.name};
    auto change = rules::cancel(dossier.handoff, occasion);
    if (!change) return change.error();
    if (!*change) return shown(dossier, {});
    return shown(dossier, rules::with_consequences(dossier, std::move(**change), setting(), occasion));
  };
  store_.amend({{call.handoff_id}}, rule, call.respond, call.request_key);
}

void ManagerActor::retry(const Retry& call) {
  const auto rule = [this, call](const Found& found) -> Expected<Decision> {
    if (auto problem = check_control(found.dossier, call.handoff_id, call.caller)) return *problem;
    auto changes = rules::retry_with_origin(found, call.rerouting, call.caller, setting(), now().wall);
    if (!changes) return changes.error();
    return shown(found.dossier.value(), std::move(*changes));
  };
  store_.amend({.handoff = {call.handoff_id}, .with_origin = true}, rule, call.respond, call.request_key);
}

Decision ManagerActor::shown(const Dossier& dossier, Transaction transaction) const {
  const Handoff after = rules::as_left_by(transaction, dossier.handoff);
  return {{200, view_of(after, dossier.related, waiting(after)), dossier.texts}, std::move(transaction)};
}

void ManagerActor::show(const GetHandoff& call) {
  const Lookup lookup{.handoff = {call.handoff_id},
                      .parts = call.with_question ? Parts::all : Parts::all_but_question,
                      .with_origin = true};
  const auto read = [lookup](Store& store) {
    Found found = store.look_up(lookup);
    if (found.dossier) store.add_copies_to_related(*found.dossier);
    return std::pair(std::move(found.dossier), std::move(found.origin));
  };
  store_.read(read, [this, call](auto found) {
    if (!found) return call.respond(found.error());
    auto& [dossier, origin] = *found;
    if (auto problem = check_found(dossier, call.handoff_id, call.caller)) return call.respond(*problem);
    Sighting seen = sighting(std::move(dossier.value()));
    // What holds its origin up holds it up.
    if (auto why = seen.waiting && origin ? waiting(origin->handoff) : std::nullopt;
        why && is_long(why->cause))
      seen.waiting = std::move(why);
    call.respond(std::move(seen));
  });
}

void ManagerActor::await(const GetHandoff& call) {
  store_.read(
      [id = call.handoff_id](Store& store) {
        const auto key = store.find(id);
        return key ? std::optional(store.handoff(*key)) : std::nullopt;
      },
      [this, call](const Expected<std::optional<Handoff>>& found) {
        if (!found || !*found || waits_are_over_ || rules::check_reach(call.caller, **found))
          return show(call);
        const Handoff& handoff = **found;
        begin_collecting();
        waiters_.add(handoff.key, call, now().steady + call.wait);
        track(handoff);
        dispatch();
      });
}

void ManagerActor::list(const ListHandoffs& call) {
  store_.read([filter = call.filter](Store& store) { return read_page(store, filter); },
              [this, call](Expected<HandoffPage> page) {
                if (!page) return call.respond(page.error());
                for (Sighting& one : page->sightings) one = sighting(std::move(one.dossier));
                call.respond(std::move(page));
              });
}

void ManagerActor::resume(const GetSession& call) {
  store_.read(
      [id = call.session_id, consumer = call.consumer, caller = call.caller, limit = call.limit](
          Store& store) { return std::optional(read_resumption(store, id, consumer, caller, limit)); },
      [this, call](Expected<std::optional<Expected<Resumption>>> read) {
        Expected<Resumption> found = read ? std::move(read->value()) : read.error();
        if (found) {
          for (Sighting& open : found->open) open.waiting = waiting(open.dossier.handoff);
        }
        call.respond(std::move(found));
      });
}

void ManagerActor::forget_abandoned() {
  for (const HandoffKey key : waiters_.keys()) waiters_.take(key, [](const GetHandoff&) { return false; });
  for (const Claims::Id id : claims_.abandoned()) answer(id);
}

void ManagerActor::end_waits() {
  waits_are_over_ = true;
  for (const auto& call : waiters_.take_overdue(Instant::max())) show(call);
  dispatch();
}

Sighting ManagerActor::sighting(Dossier dossier) const {
  const auto lease = leases_.find(dossier.handoff.key);
  if (lease != leases_.end() && dossier.handoff.active_attempt() != nullptr) {
    WallTime& expires_at = dossier.handoff.attempts.back().expires_at;
    expires_at = lease->second.renewed_until.value_or(expires_at);
  }
  auto why = waiting(dossier.handoff);
  return {std::move(dossier), std::move(why)};
}

bool ManagerActor::ends_wait(const Handoff& handoff, const GetHandoff& call) const {
  if (handoff.is_settled()) return true;
  const auto why = call.unless_unavailable ? waiting(handoff) : std::nullopt;
  return why && is_long(why->cause);
}

std::optional<Waiting> ManagerActor::waiting(const Handoff& handoff) const {
  return rules::why_waiting(handoff, situation(handoff.key));
}

}  // namespace bailiff
