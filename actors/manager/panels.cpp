#include "actors/manager/manager.hpp"

namespace bailiff {

// Which routes and workers may take a seat depends on the other seats, so news of one has all of them read.
// A read that is still out will be answered after this news, and so has seen it.
void ManagerActor::follow_kin(const Handoff& member) {
  const std::string id = member.ties->seat_of.value_or(member.id);
  if (!kin_in_reading_.insert(id).second) return;
  store_.read([key = member.key](Store& store) { return store.with_kin(store.handoff(key)); },
              [this, id](const Expected<Handoff>& read) {
                kin_in_reading_.erase(id);
                if (!read) return die(read.error());
                track_with_kin(*read);
                dispatch();
              });
}

void ManagerActor::track_with_kin(const Handoff& member) {
  if (!member.is_seat() && member.panel() == nullptr) return track(member);
  const Handoff* panel = member.is_seat() ? member.seated_on() : &member;
  for (Handoff one : *member.kin) {
    if (!one.is_seat() && one.panel() == nullptr) continue;
    if (one.is_settled()) {
      awaited_through_.erase(one.key);
    } else if (one.is_seat() && panel != nullptr && is_awaited(panel->key)) {
      awaited_through_[one.key] = panel->key;
    }
    one.kin = member.kin;
    track(one);
  }
}

}  // namespace bailiff
