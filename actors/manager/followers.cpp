#include "actors/manager/manager.hpp"

namespace bailiff {

// A follower is in no line. To wait for it is to wait for its origin.
// It is settled when its origin ends, or at the next start if a crash came in between.
void ManagerActor::follow_origin(const Handoff& follower) {
  store_.read(
      [id = follower.ties->follows.value()](Store& store) {
        const auto key = store.find(id);
        return key ? std::optional(store.with_kin(store.handoff(*key))) : std::nullopt;
      },
      [this, key = follower.key](const Expected<std::optional<Handoff>>& read) {
        if (!read && read.error().code != Code::store_damaged) return die(read.error());
        if (!read || !*read || (*read)->is_settled()) return catch_up(key);
        const Handoff& origin = **read;
        Followers& followers = followers_[origin.key];
        followers.all.insert(key);
        if (!waiters_.awaits(key)) return;
        followers.awaited.insert(key);
        track_with_kin(origin);
        dispatch();
      });
}

void ManagerActor::tell_followers(const Handoff& origin) {
  const auto followers = followers_.find(origin.key);
  if (followers == followers_.end()) return;
  if (origin.is_settled()) {
    const auto settled = followers_.extract(followers);
    for (const HandoffKey key : settled.mapped().all) catch_up(key);
    return;
  }
  const auto why = waiting(origin);
  if (!why || !is_long(why->cause)) return;
  std::erase_if(followers->second.awaited, [this](HandoffKey key) {
    for (const auto& call : waiters_.take(key, [](const GetHandoff& one) { return one.unless_unavailable; }))
      show(call);
    return !waiters_.awaits(key);
  });
}

void ManagerActor::catch_up(HandoffKey follower) {
  const auto rule = [this, follower](const Found& found) {
    auto decision = rules::follow_on(found, court(), now().wall);
    // Its origin has been retried meanwhile.
    if (const Handoff& own = found.dossier.value().handoff;
        decision && decision->transaction.is_empty() && own.is_following() && own.state == State::queued)
      postpone(follower);
    return decision;
  };
  store_.amend({.source = SubjectKey{SubjectKind::handoff, follower}, .with_docket = true}, rule,
               [this, follower](const Expected<Reply>& reply) {
                 if (reply) return;
                 if (reply.error().code != Code::store_damaged) return postpone(follower);
                 for (const auto& call : waiters_.take(follower, [](const GetHandoff&) { return true; }))
                   call.respond(reply.error());
               });
}

void ManagerActor::postpone(HandoffKey follower) {
  postponed_.insert(follower);
  if (!postponed_until_) postponed_until_ = now().steady + pause_for_store;
  dispatch();
}

void ManagerActor::take_up_postponed() {
  if (!postponed_until_ || now().steady < *postponed_until_) return;
  postponed_until_.reset();
  for (const HandoffKey key : std::exchange(postponed_, {})) refresh(key);
}

bool ManagerActor::is_awaited(HandoffKey key) const {
  if (waiters_.awaits(key)) return true;
  const auto followers = followers_.find(key);
  return followers != followers_.end() &&
         std::ranges::any_of(followers->second.awaited,
                             [this](HandoffKey one) { return waiters_.awaits(one); });
}

}  // namespace bailiff
