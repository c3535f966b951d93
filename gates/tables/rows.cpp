#include "gates/tables/rows.hpp"

#include <algorithm>
#include <unordered_map>

#include <fmt/core.h>

#include "json/write.hpp"
#include "messages/codecs.hpp"
#include "rules/intake/evening.hpp"

namespace bailiff::gates {
namespace {

void even_cells(json::Object& job) {
  rules::even_strings(job);
  // One space at a cell's start is a slip, and more are an indent.
  for (auto& cell : job.at("input").as_object()) {
    auto* words = cell.value().if_string();
    if (words != nullptr && words->starts_with(' ') && !words->starts_with("  ")) words->erase(0, 1);
  }
}

}  // namespace

void Rows::read(TableQuery query, const RowsPlan& plan, const LabelWords& words, bool may_lack_labels,
                const std::function<void(const Found&)>& take) {
  for (const std::string& name : plan.input) query.columns.push_back({name});
  if (plan.id) query.columns.push_back({*plan.id});
  if (plan.label) query.columns.push_back({*plan.label, true, may_lack_labels});
  std::unordered_map<std::string, std::size_t> lines;
  std::size_t count = 0;
  std::vector<std::size_t> empty;
  read_table(query, [&](TableRow& row) {
    ++count;
    Found found{plan.id ? word_in(row.cells[plan.input.size()]) : std::to_string(count), row.line};
    if (found.id.empty())
      refuse_line(query.file, row.line,
                  fmt::format("this row has no {}. Give it one, or take the row out.", plan.id.value()));
    if (plan.id && !lines.emplace(found.id, row.line).second) {
      refuse_line(query.file, row.line,
                  fmt::format("the {} {} is on line {} too. Give each row its own, or leave rows.id out.",
                              *plan.id, found.id, lines.at(found.id)));
    }
    if (plan.label) found.label = words.read(row.cells.back(), query.file, row.line);
    json::Object job;
    json::Object& input = job["input"].emplace_object();
    for (std::size_t i = 0; i < plan.input.size(); ++i) input[plan.input[i]] = std::move(row.cells[i]);
    if (!query.keeps_spaces) even_cells(job);
    if (std::ranges::all_of(input,
                            [](const auto& cell) { return cell.value() == "" || cell.value().is_null(); }))
      empty.push_back(row.line);
    found.hash = json::hash(job["input"]);
    keep(input);
    keep(row.whole);
    for (const auto& column : row.whole) columns_.emplace(column.key(), nullptr);
    take(found);
  });
  if (count == 0) refuse_line(query.file, 1, "the table has no rows. Add one for each item.");
  if (empty.empty()) return;
  query.notify(fmt::format("{}:{}: this row's input is empty{}, and is asked about as it is.", query.file,
                           empty.front(),
                           empty.size() > 1 ? fmt::format(", like {} more", empty.size() - 1) : ""));
}

void Rows::keep(const json::Object& part) {
  if (!part.empty()) parts_.add(json::write(part));
  starts_.push_back(parts_.size());
}

json::Object Rows::part(std::size_t number) const {
  json::Value kept = read_part(parts_.read(starts_.at(number), starts_.at(number + 1)));
  return kept.is_object() ? std::move(kept.get_object()) : json::Object();
}

}  // namespace bailiff::gates
