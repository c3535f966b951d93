#include "rules/panels/tally.hpp"

#include <algorithm>

#include "rules/effects/consumption.hpp"

namespace bailiff::rules {

Tally::Tally(const Panel& panel, const std::vector<const Handoff*>& seats) : panel_(panel) {
  for (const PanelSeat& place : panel.seats) {
    const auto found = std::ranges::find(seats, place.handoff_id, &Handoff::id);
    if (found == seats.end()) continue;
    const Handoff& seat = **found;
    if (!seat.result || seal_of(seat, *seat.result) != seat.result->seal) continue;
    voters_.push_back(&seat);
    names_.push_back(place.name);
    if (seat.result->polarity == Polarity::positive) ++positive_;
    if (!seat.discarded_negative()) continue;
    ++flagged_;
    discarded_ = seat.negative_reply();
  }
}

bool Tally::is_decided_with(std::int64_t more_for, std::int64_t more_against) const {
  return decides(panel_, positive_ + more_for, std::ssize(voters_) - positive_ + more_against);
}

json::Object Tally::output() const {
  json::Object output{{"verdict", positive_ >= panel_.votes_needed ? "pass" : "reject"},
                      {"positive_votes", positive_},
                      {"votes_needed", panel_.votes_needed}};
  json::Array& votes = output["votes"].emplace_array();
  for (std::size_t i = 0; i < voters_.size(); ++i) {
    const Result& result = voters_[i]->result.value();
    votes.emplace_back(json::Object{{"seat", names_[i]},
                                    {"handoff_id", voters_[i]->id},
                                    {"verdict", result.verdict},
                                    {"polarity", name_of(result.polarity)},
                                    {"result_hash", result.hash}});
  }
  return output;
}

std::optional<AnswerNote> Tally::decisive_discard() const {
  const bool rests_on_it = positive_ >= panel_.votes_needed && positive_ - flagged_ < panel_.votes_needed;
  return rests_on_it ? discarded_ : std::nullopt;
}

}  // namespace bailiff::rules
