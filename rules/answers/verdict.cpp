#include "rules/answers/verdict.hpp"

#include <algorithm>

#include "json/pattern.hpp"

namespace bailiff::rules {

bool is_positive(const json::Value& verdict, const VerdictRule& rule) {
  return std::ranges::any_of(rule.positive, [&](const json::Value& positive) {
    if (verdict.is_string() && positive.is_string())
      return json::equal_ignoring_case(verdict.get_string(), positive.get_string());
    return verdict == positive;
  });
}

Verdict verdict_of(const json::Value& output, const VerdictRule& rule) {
  const json::Value* value = json::resolve(output, rule.pointer);
  if (value == nullptr) return {};
  if (rule.positive.empty()) return {*value, Polarity::neutral};
  return {*value, is_positive(*value, rule) ? Polarity::positive : Polarity::negative};
}

}  // namespace bailiff::rules
