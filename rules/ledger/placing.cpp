#include "rules/ledger/placing.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "rules/effects/consumption.hpp"
#include "rules/ledger/entry.hpp"
#include "rules/panels/panel_rule.hpp"
#include "rules/standing/judges.hpp"

namespace bailiff::rules {
namespace {

std::string free_gate(const Docket& docket, const std::string& base) {
  for (std::int64_t number = 1;; ++number) {
    std::string gate = gate_of_judge(base, number);
    if (std::ranges::none_of(docket.cases, [&](const Dossier& one) { return one.handoff.gate == gate; }))
      return gate;
  }
}

void add_at(Docket& docket, Recorded one, const std::string& gate) {
  // Text that was erased here is not carried back.
  const auto erased = std::ranges::find_if(
      docket.cases, [](const Dossier& other) { return other.handoff.pruned.has_value(); });
  const auto pruning = erased != docket.cases.end() ? erased->handoff.pruned : std::nullopt;
  const std::size_t base_size = one.verdict.handoff.gate.size();
  one.votes.push_back(std::move(one.verdict));
  const auto kin = std::make_shared<std::vector<Handoff>>();
  for (Dossier& part : one.votes) {
    Handoff& handoff = part.handoff;
    handoff.gate.replace(0, base_size, gate);
    handoff.result.value().seal = seal_of(handoff, handoff.result.value());
    handoff.pruned = pruning;
    if (pruning) part.texts = std::make_shared<const Texts>();
    kin->push_back(handoff);
  }
  for (Dossier& part : one.votes) {
    part.handoff.kin = kin;
    docket.cases.push_back(std::move(part));
  }
}

bool is_reject(const Recorded* one) {
  return one->verdict.handoff.result.value().polarity == Polarity::negative;
}

/// Rejects come first, and flagged passes before clean ones.
int weight_of(const Recorded* one) {
  return is_reject(one) ? 0 : one->verdict.handoff.discarded_negative() ? 1 : 2;
}

/// False if the verdict that it is against is not there, has been erased, or has an appeal already.
bool add_appeal(Docket& docket, Recorded appeal, const std::string& appealed_id) {
  const auto appealed =
      std::ranges::find(docket.cases, appealed_id, [](const Dossier& one) { return one.handoff.id; });
  if (appealed == docket.cases.end()) return false;
  Handoff& first = appealed->handoff;
  if (first.pruned || (first.ties && first.ties->appealed_as)) return false;
  const std::string gate = offshoot_of(first, name_of_appeal(first), "").gate;
  appeal.verdict.handoff.ties = held({.appeal = Appeal{first.id, std::string(runtime_name), hash_of("")}});
  // One that is stored is tied to its appeal as that is carried.
  if (first.key == 0) {
    Ties ties = first.ties ? *first.ties : Ties();
    ties.appealed_as = appeal.verdict.handoff.id;
    first.ties = held(std::move(ties));
  }
  add_at(docket, std::move(appeal), gate);
  return true;
}

/// Two branches may each have got a reject from one judge. One appeal then serves both.
const Dossier* like_reject_in(const Docket& docket, const Handoff& reject) {
  const auto like = std::ranges::find_if(docket.cases, [&](const Dossier& one) {
    const Handoff& other = one.handoff;
    return is_ruling(other) && !other.pruned && other.result &&
           other.result->polarity == Polarity::negative && other.base_gate() == reject.base_gate() &&
           (other.panel() == nullptr) == (reject.panel() == nullptr) &&
           (other.panel() != nullptr || other.worker_class == reject.worker_class);
  });
  return like != docket.cases.end() ? &*like : nullptr;
}

class Placer {
 public:
  explicit Placer(Docket& docket) : docket_(docket) {
    for (const Dossier& one : docket.cases) {
      if (!one.handoff.result || one.handoff.is_seat() || one.handoff.aside() == Aside::measure) continue;
      const Hash identity = identity_of(entry_of(one, docket));
      known_.emplace(identity, one.handoff.id);
      if (one.handoff.is_appeal()) heard_.insert(identity);
    }
  }

  /// False for an appeal that has no place yet.
  bool place(const Recorded* one) {
    if (one->appeal_of.empty()) {
      if (const Dossier* like = is_reject(one) ? like_reject_in(docket_, one->verdict.handoff) : nullptr)
        known_.emplace(one->identity, like->handoff.id);
      place_alone(one);
      return true;
    }
    if (heard_.contains(one->identity)) return true;
    const auto against = known_.find(one->appeal_of);
    if (against == known_.end() || !appealed_.insert(against->second).second ||
        !add_appeal(docket_, *one, against->second))
      return false;
    known_.emplace(one->identity, one->verdict.handoff.id);
    heard_.insert(one->identity);
    return true;
  }

  void place_alone(const Recorded* one) {
    if (known_.emplace(one->identity, one->verdict.handoff.id).second)
      add_at(docket_, *one, free_gate(docket_, one->verdict.handoff.gate));
  }

 private:
  Docket& docket_;
  /// The id of each, by its identity.
  std::map<Hash, std::string> known_;
  std::set<Hash> heard_;
  std::set<std::string> appealed_;
};

}  // namespace

void add_to_docket(Docket& docket, const std::vector<Recorded>& recorded) {
  if (recorded.empty()) return;
  std::vector<const Recorded*> left;
  left.reserve(recorded.size());
  for (const Recorded& one : recorded) left.push_back(&one);
  // All first verdicts have their places before any appeal takes one.
  std::ranges::stable_sort(
      left, {}, [](const Recorded* one) { return std::pair(!one->appeal_of.empty(), weight_of(one)); });
  Placer placer(docket);
  while (!left.empty()) {
    if (std::erase_if(left, [&](const Recorded* one) { return placer.place(one); }) > 0) continue;
    // What it is against is unsigned or erased, or has another appeal. A reject holds all the same.
    const auto first = std::ranges::min_element(left, {}, [&](const Recorded* one) {
      return std::ranges::count(left, one->appeal_of, &Recorded::identity);
    });
    if (is_reject(*first)) placer.place_alone(*first);
    left.erase(first);
  }
}

}  // namespace bailiff::rules
