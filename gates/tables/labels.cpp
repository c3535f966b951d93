#include "gates/tables/labels.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "platform/text.hpp"
#include "platform/unicode.hpp"
#include "rules/answers/verdict.hpp"
#include "rules/intake/contract.hpp"

namespace bailiff::gates {

LabelWords::LabelWords(const json::Value& contract, const VerdictRule& rule) {
  for (const json::Value& verdict : rules::verdicts_listed(contract, rule))
    words_.emplace_back(text::folded(word_in(verdict)), rules::is_positive(verdict, rule));
  const std::vector<std::pair<std::string, bool>> usual{{"pass", true}, {"reject", false}, {"yes", true},
                                                        {"no", false},  {"true", true},    {"false", false},
                                                        {"1", true},    {"0", false}};
  // Where a judge's "yes" is a reject, nobody can tell what a label's "true" is.
  const bool is_inverted = std::ranges::any_of(usual, [&](const auto& word) {
    return std::ranges::count(words_, std::pair(word.first, !word.second)) > 0;
  });
  for (const auto& word : std::span(usual).first(is_inverted ? 2 : usual.size())) {
    if (std::ranges::count(words_, word) == 0) words_.push_back(word);
  }
}

Label LabelWords::read(const json::Value& cell, const std::string& file, std::size_t line) const {
  const std::string given = word_in(cell);
  if (given.empty()) return std::nullopt;
  // A column of whole numbers with gaps is often saved as 1.0 and 0.0.
  const std::string folded = text::folded(given.ends_with(".0") ? given.substr(0, given.size() - 2) : given);
  std::vector<std::string> known;
  for (const auto& [word, passes] : words_) {
    if (word == folded) return passes;
    known.push_back(word);
  }
  refuse_line(file, line,
              fmt::format("{} is no label. Write one of {}; or leave it empty.",
                          text::quoted(text::head(given, 40)), text::joined(known, ", ")));
}

std::map<std::string, bool> read_labels(TableQuery query, const LabelWords& words) {
  query.columns = {{"item"}, {"label", true}};
  std::map<std::string, bool> labels;
  std::map<std::string, std::size_t> lines;
  read_table(query, [&](const TableRow& row) {
    std::string item = word_in(row.cells[0]);
    if (item.starts_with("./")) item.erase(0, 2);
    const Label label = words.read(row.cells[1], query.file, row.line);
    if (!label) return;
    if (item.empty()) refuse_line(query.file, row.line, "this label names no item. Give it one.");
    if (const auto [first, is_new] = lines.emplace(item, row.line); !is_new)
      refuse_line(query.file, row.line,
                  fmt::format("{} has a label on line {} too. Keep one of them.", item, first->second));
    labels.emplace(std::move(item), *label);
  });
  // Each is bound to its text in one checkpoint, which holds a mebibyte.
  constexpr std::size_t most_labels = 20'000;
  if (labels.size() > most_labels)
    refuse_line(query.file, 1, "there are more than 20,000 labels. Keep a random sample, or use rows.label.");
  return labels;
}

}  // namespace bailiff::gates
