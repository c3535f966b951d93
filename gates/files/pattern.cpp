#include "gates/files/pattern.hpp"

#include <algorithm>
#include <clocale>

#include <fnmatch.h>

namespace bailiff::gates {
namespace {

using Steps = std::vector<std::string>;

Steps steps_of(const std::filesystem::path& path) {
  Steps steps;
  for (const auto& step : path.lexically_normal()) {
    if (!step.empty() && step != ".") steps.push_back(step.string());
  }
  return steps;
}

Fit fit_of(const Steps& pattern, const Steps& path, bool starts_anywhere) {
  // Whether the pattern so far can end after each number of the path's steps.
  std::vector<bool> ends(path.size() + 1, starts_anywhere);
  ends[0] = true;
  for (const std::string& step : pattern) {
    std::vector<bool> next(ends.size());
    next[0] = step == "**" && ends[0];
    for (std::size_t i = 1; i < ends.size(); ++i)
      next[i] = step == "**" ? ends[i] || next[i - 1] : ends[i - 1] && step_fits(step, path[i - 1]);
    ends = std::move(next);
  }
  if (pattern.empty() || path.empty()) return Fit::none;
  if (ends.back()) return pattern.back() == path.back() ? Fit::name : Fit::wildcard;
  return std::find(ends.begin(), ends.end(), true) != ends.end() ? Fit::folder : Fit::none;
}

}  // namespace

bool step_fits(const std::string& pattern, const std::string& name) {
  // Or `?` would stand for a byte, and not for a character.
  static locale_t unicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t before = uselocale(unicode);
  // A name such as "notes [old].csv" also stands for itself.
  const bool fits = pattern == name || fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
  uselocale(before);
  return fits;
}

Pattern::Pattern(std::string source) : source_(std::move(source)), steps_(steps_of(source_)) {}

Fit Pattern::fit(const Spellings& file) const {
  return std::max(fit_of(steps_, steps_of(file.id), true), fit_of(steps_, steps_of(file.typed), false));
}

}  // namespace bailiff::gates
