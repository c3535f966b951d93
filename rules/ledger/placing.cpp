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

/// Rejects come first, and flagged passes before clean ones.
int weight_of(const Recorded* one) {
  const Handoff& verdict = one->verdict.handoff;
  return verdict.result.value().polarity == Polarity::negative ? 0 : verdict.discarded_negative() ? 1 : 2;
}

/// False if the verdict that it is against is not there, or has an appeal that has been heard.
bool add_appeal(Docket& docket, Recorded appeal, const std::string& appealed_id) {
  const auto appealed =
      std::ranges::find(docket.cases, appealed_id, [](const Dossier& one) { return one.handoff.id; });
  if (appealed == docket.cases.end()) return false;
  Handoff& first = appealed->handoff;
  if (first.ties && first.ties->appealed_as) return false;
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

}  // namespace

void add_to_docket(Docket& docket, const std::vector<Recorded>& recorded) {
  if (recorded.empty()) return;
  /// The id of each, by its identity.
  std::map<Hash, std::string> known;
  for (const Dossier& one : docket.cases) {
    if (one.handoff.result && !one.handoff.is_seat() && one.handoff.aside() != Aside::measure)
      known.emplace(identity_of(entry_of(one, docket)), one.handoff.id);
  }
  std::vector<const Recorded*> left;
  left.reserve(recorded.size());
  for (const Recorded& one : recorded) left.push_back(&one);
  std::ranges::stable_sort(left, {}, weight_of);
  std::set<Hash> appealed;
  const auto add = [&](const Recorded* one) {
    if (known.contains(one->identity)) return true;
    if (one->appeal_of.empty()) {
      add_at(docket, *one, free_gate(docket, one->verdict.handoff.gate));
    } else if (!known.contains(one->appeal_of) || !appealed.insert(one->appeal_of).second ||
               !add_appeal(docket, *one, known.at(one->appeal_of))) {
      return false;
    }
    known.emplace(one->identity, one->verdict.handoff.id);
    return true;
  };
  // An appeal has to wait for the verdict that it is against.
  while (std::erase_if(left, add) > 0) {
  }
}

}  // namespace bailiff::rules
