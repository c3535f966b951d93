#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "json/value.hpp"
#include "messages/names.hpp"
#include "platform/crypto.hpp"

// How one handoff is bound to others on the same question: by a panel, by an appeal, or to be carried its
// verdict.
namespace bailiff {

/// The transport of a tally's attempt, and the consumer of the votes in it.
inline constexpr std::string_view panel_name = "panel";

struct PanelSeat {
  std::string name;
  std::string worker_class;
  /// Empty until it opens.
  std::string handoff_id;

  bool operator==(const PanelSeat&) const = default;
};
BOOST_DESCRIBE_STRUCT(PanelSeat, (), (name, worker_class, handoff_id))

/// One step of a ladder. It decides when all its seats agree on a verdict that it may give.
struct Rung {
  /// Places among the panel's seats. A seat may be on several rungs.
  std::vector<std::int64_t> seats;
  bool may_pass = true;
  bool may_reject = true;

  bool operator==(const Rung&) const = default;
};
BOOST_DESCRIBE_STRUCT(Rung, (), (seats, may_pass, may_reject))

/// Only its seats' classes can be corrected. The rest is fixed at submit.
struct Panel {
  /// With the tie-break last, if there is one.
  std::vector<PanelSeat> seats;
  bool has_tie_break = false;
  std::int64_t votes_needed = 0;
  bool different_models = true;
  /// If it has any it is a ladder, and they take the place of the tie-break and of `votes_needed`.
  std::vector<Rung> rungs;

  bool operator==(const Panel&) const = default;
};
BOOST_DESCRIBE_STRUCT(Panel, (), (seats, has_tie_break, votes_needed, different_models, rungs))

struct Appeal {
  /// The handoff whose verdict is appealed.
  std::string of;
  std::string caller;
  /// The reason is users' text, and is kept with the enclosures.
  Hash reason_hash;
};
BOOST_DESCRIBE_STRUCT(Appeal, (), (of, caller, reason_hash))

struct Ties {
  std::optional<Panel> panel;
  /// The id of its panel.
  std::optional<std::string> seat_of;
  std::optional<Appeal> appeal;
  /// The id of the appeal against its verdict.
  std::optional<std::string> appealed_as;
  /// The id of the handoff whose verdict it waits for.
  std::optional<std::string> follows;
};
BOOST_DESCRIBE_STRUCT(Ties, (), (panel, seat_of, appeal, appealed_as, follows))

/// As a gate file lists them.
[[nodiscard]] json::Array verdicts_of(const Rung& rung);
/// `given` is a rung as a gate file has it, or as it is stored.
[[nodiscard]] bool may_give(const json::Value& given, std::string_view verdict);

// As they are stored and journalled.
[[nodiscard]] json::Object to_json(const Panel& panel);
[[nodiscard]] json::Object to_json(const Ties& ties);
[[nodiscard]] Ties ties_from(const json::Value& stored);

/// As a handoff holds them: null if there are none.
[[nodiscard]] std::shared_ptr<const Ties> held(Ties ties);

}  // namespace bailiff
