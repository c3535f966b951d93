#include "messages/handoff.hpp"

#include <algorithm>

namespace bailiff {
namespace {

std::string_view mark_of(Aside aside) {
  return aside == Aside::measure ? "#measure#" : "#spot-check#";
}

}  // namespace

std::string gate_of(Aside aside, std::string_view gate, std::string_view worker_class) {
  return std::string(gate).append(mark_of(aside)).append(worker_class);
}

std::optional<Aside> Handoff::aside() const {
  const std::string_view suffix = std::string_view(gate).substr(base_gate().size());
  for (const Aside kind : {Aside::measure, Aside::spot_check}) {
    if (suffix.starts_with(mark_of(kind)) && !is_appeal()) return kind;
  }
  return std::nullopt;
}

const Attempt* Handoff::active_attempt() const {
  return !attempts.empty() && attempts.back().status == AttemptStatus::active ? &attempts.back() : nullptr;
}

std::optional<std::string> Handoff::paying_token_account() const {
  const Asker& asker = askers.at(payer);
  std::string account = std::string(token_account_prefix) + asker.caller;
  // A store may have a session of that name from before it was reserved, which must not pay twice.
  if (is_local({asker.caller}) || account == asker.session_id) return std::nullopt;
  return account;
}

bool Handoff::discarded_negative() const {
  return result && result->polarity == Polarity::positive && negative_reply();
}

std::optional<AnswerNote> Handoff::negative_reply() const {
  for (const Attempt& tried : attempts) {
    for (const auto* note : {&tried.answer, &tried.late_answer}) {
      if (*note && (*note)->polarity == Polarity::negative) return *note;
    }
  }
  return std::nullopt;
}

const Handoff* Handoff::kin_named(std::string_view name) const {
  if (!kin) return nullptr;
  const auto found = std::ranges::find(*kin, name, &Handoff::id);
  return found != kin->end() ? &*found : nullptr;
}

const Handoff* Handoff::seated_on() const {
  const Handoff* found = ties && ties->seat_of ? kin_named(*ties->seat_of) : nullptr;
  return found != nullptr && found->panel() != nullptr ? found : nullptr;
}

std::vector<const Handoff*> Handoff::other_seats() const {
  std::vector<const Handoff*> seats;
  if (!kin) return seats;
  for (const Handoff& one : *kin) {
    if (one.is_seat() && one.id != id) seats.push_back(&one);
  }
  return seats;
}

}  // namespace bailiff
