#pragma once

#include <map>

#include "gates/tables/table.hpp"
#include "messages/policy.hpp"

// A label is the verdict that an item should get. No judge is ever sent one.
namespace bailiff::gates {

/// Whether it should pass; nothing for an item with no label.
using Label = std::optional<bool>;

/// The words that a gate takes for labels.
class LabelWords {
 public:
  LabelWords() = default;
  LabelWords(const json::Value& contract, const VerdictRule& rule);

  /// It throws BadInput for any other word.
  [[nodiscard]] Label read(const json::Value& cell, const std::string& file, std::size_t line) const;

 private:
  std::vector<std::pair<std::string, bool>> words_;
};

/// A table of `item,label`, by item. `query` needs no columns. It throws BadInput.
[[nodiscard]] std::map<std::string, bool> read_labels(TableQuery query, const LabelWords& words);

}  // namespace bailiff::gates
