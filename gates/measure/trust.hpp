#pragma once

#include <map>

#include <boost/unordered/unordered_flat_set.hpp>

#include "gates/measure/statistics.hpp"
#include "gates/tables/labels.hpp"

namespace bailiff::gates {

/// An item's own label, or else the verdict of its spot check.
[[nodiscard]] Label label_with(const json::Value& standing, Label own);

/// What labels and spot checks say of the verdicts that stand.
class Trust {
 public:
  void add(const json::Value& standing, Label own);

  /// For a person. None for a gate with no label.
  [[nodiscard]] std::vector<std::string> sentences() const;

 private:
  struct AtGate {
    Confusion labels;
    Confusion spot_checks;
    /// The passes among the questions that have no spot check's answer.
    Score rest;
    std::int64_t unanswered = 0;
    std::int64_t items = 0;
    /// Equal questions are checked together or not at all, so each counts once.
    boost::unordered_flat_set<std::size_t> questions;
  };

  std::map<std::string, AtGate, std::less<>> gates_;
};

}  // namespace bailiff::gates
