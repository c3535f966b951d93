#include "rules/panels/tally.hpp"

#include <algorithm>

#include "rules/effects/consumption.hpp"

namespace bailiff::rules {

Tally::Tally(const Panel& panel, const std::vector<const Handoff*>& seats)
    : panel_(panel), voters_(panel.seats.size()), votes_(panel.seats.size()) {
  for (std::size_t i = 0; i < panel.seats.size(); ++i) {
    const auto found = std::ranges::find(seats, panel.seats[i].handoff_id, &Handoff::id);
    if (found == seats.end()) continue;
    const Handoff& seat = **found;
    if (!seat.result || seal_of(seat, *seat.result) != seat.result->seal) continue;
    voters_[i] = &seat;
    votes_[i] = seat.result->polarity == Polarity::positive;
  }
  count_ = count_of(panel, votes_);
}

std::vector<std::int64_t> Tally::next_to_open() const {
  const auto decides_with = [this](bool last) {
    Votes more = votes_;
    more.back() = last;
    return count_of(panel_, more).passes.has_value();
  };
  std::vector<std::int64_t> places = count_.sitting;
  if (panel_.has_tie_break && (decides_with(true) || decides_with(false)))
    places.push_back(std::ssize(votes_) - 1);
  std::erase_if(places, [this](std::int64_t place) { return !panel_.seats[place].handoff_id.empty(); });
  return places;
}

json::Object Tally::output() const {
  json::Object output{{"verdict", count_.passes.value() ? "pass" : "reject"},
                      {"positive_votes", std::ranges::count(votes_, std::optional(true))}};
  panel_.rungs.empty() ? output["votes_needed"] = panel_.votes_needed
                       : output["rung"] = static_cast<std::int64_t>(count_.rung) + 1;
  json::Array& votes = output["votes"].emplace_array();
  for (std::size_t i = 0; i < voters_.size(); ++i) {
    if (voters_[i] == nullptr) continue;
    const Result& result = voters_[i]->result.value();
    votes.emplace_back(json::Object{{"seat", panel_.seats[i].name},
                                    {"handoff_id", voters_[i]->id},
                                    {"verdict", result.verdict},
                                    {"polarity", name_of(result.polarity)},
                                    {"result_hash", result.hash}});
  }
  return output;
}

std::optional<AnswerNote> Tally::decisive_discard() const {
  Votes with_discards = votes_;
  std::optional<AnswerNote> discarded;
  for (std::size_t i = 0; i < voters_.size(); ++i) {
    if (voters_[i] == nullptr || !voters_[i]->discarded_negative()) continue;
    with_discards[i] = false;
    discarded = voters_[i]->negative_reply();
  }
  const bool rests_on_it = count_.passes == true && count_of(panel_, with_discards).passes != true;
  return rests_on_it ? discarded : std::nullopt;
}

std::vector<const Handoff*> Tally::voters() const {
  std::vector<const Handoff*> voters = voters_;
  std::erase(voters, nullptr);
  return voters;
}

std::vector<const Handoff*> Tally::deciders() const {
  if (panel_.rungs.empty()) return voters();
  std::vector<const Handoff*> deciders;
  for (const std::int64_t place : count_.sitting) {
    if (voters_[place] != nullptr) deciders.push_back(voters_[place]);
  }
  return deciders;
}

}  // namespace bailiff::rules
