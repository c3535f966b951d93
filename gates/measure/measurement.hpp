#pragma once

#include <map>
#include <set>

#include "gates/measure/agreement.hpp"
#include "gates/share.hpp"

namespace bailiff::gates {

/// What some classes answered about the labelled items, and what follows from that.
struct Measurement {
  struct Class {
    std::string name;
    /// What its answers cost, whenever they were bought.
    Total cost;
    std::set<std::string> models;
    /// What it said where it went against the label, by the item's place.
    std::map<std::size_t, std::string> reasons;
  };

  /// A judge's seats, and an item's votes, are places here.
  std::vector<Class> classes;
  std::vector<Rung> judges;
  std::vector<Labelled> items;
  /// For each of those.
  std::vector<std::string> names;
  Share confidence;
  std::optional<Share> target;
  /// The class of the ladder's last rung.
  std::string last;

  /// "strong+second".
  [[nodiscard]] std::string name_of(const Rung& judge) const;
  [[nodiscard]] Total cost_of(const Rung& judge) const;
  /// The places of the items on which it decides against the label.
  [[nodiscard]] std::vector<std::size_t> disagreements_of(const Rung& judge) const;
  /// That of a bound which stands alone.
  [[nodiscard]] double risk() const { return 1 - confidence.value(); }

  /// These two need a target.
  [[nodiscard]] Ladder ladder() const;
  /// As YAML, to paste into the gate file.
  [[nodiscard]] std::string panel_text() const;

  /// One for each judge, and with a target one more.
  [[nodiscard]] json::Array views() const;
  /// One sentence on what to do next.
  [[nodiscard]] std::string advice() const;
};

}  // namespace bailiff::gates
