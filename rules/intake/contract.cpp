#include "rules/intake/contract.hpp"

#include <algorithm>
#include <deque>
#include <set>

#include <fmt/core.h>

#include "json/number.hpp"
#include "json/parse.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "rules/answers/verdict.hpp"

namespace bailiff::rules {
namespace {

using Schemas = std::vector<const json::Value*>;
const char* const contract_pointer = "/return_contract";

/// The schemas that a value must meet, or those that it may have to.
enum class Reach { certain, possible };

/// `start`, and the schemas that apply to the same value through them.
Schemas applying(const json::Value& root, Schemas start, Reach reach) {
  Schemas all;
  std::set<const json::Value*> seen;
  const auto add_each = [&](const json::Value& holder) {
    for (const json::Value& schema : json::elements(holder)) start.push_back(&schema);
    for (const auto& entry : json::members(holder)) start.push_back(&entry.value());
  };
  while (!start.empty()) {
    const json::Value* schema = start.back();
    start.pop_back();
    if (schema == nullptr || !seen.insert(schema).second) continue;
    all.push_back(schema);
    start.push_back(json::resolve_reference(root, json::string_at(*schema, "$ref")));
    add_each(json::member(*schema, "allOf"));
    if (reach == Reach::certain) continue;
    for (const auto* keyword : {"anyOf", "oneOf", "dependentSchemas", "dependencies"})
      add_each(json::member(*schema, keyword));
    for (const auto* keyword : {"then", "else"}) start.push_back(json::find(*schema, keyword));
  }
  return all;
}

bool declares(const json::Value& schema, std::string_view name) {
  const json::Value* property = json::find(json::member(schema, "properties"), name);
  const json::Array& required = json::elements(json::member(schema, "required"));
  return (property != nullptr && *property != false) ||
         std::ranges::find(required, json::Value(name)) != required.end();
}

bool omits(const Schemas& schemas, std::string_view name) {
  const auto could_supply = [&](const json::Value* schema) {
    const json::Value* others = json::find(*schema, "additionalProperties");
    if (others != nullptr && *others == false && json::find(*schema, "patternProperties") == nullptr)
      return json::find(json::member(*schema, "properties"), name) != nullptr;
    return declares(*schema, name) || json::find(*schema, "patternProperties") != nullptr ||
           others != nullptr;
  };
  const auto has_properties = [](const json::Value* schema) {
    return json::find(*schema, "properties") != nullptr;
  };
  return std::ranges::any_of(schemas, has_properties) && std::ranges::none_of(schemas, could_supply);
}

bool fits_type(const json::Value& value, const json::Value& type) {
  const auto fits = [&](const json::Value& one) { return json::has_type(value, json::string_of(one)); };
  return fits(type) || std::ranges::any_of(json::elements(type), fits);
}

bool allows_positive(const json::Value& schema, const VerdictRule& rule) {
  const auto positive = [&](const json::Value& value) { return is_positive(value, rule); };
  const json::Value* constant = json::find(schema, "const");
  const json::Value* choices = json::find(schema, "enum");
  const json::Value* type = json::find(schema, "type");
  return (constant == nullptr || positive(*constant)) &&
         (choices == nullptr || std::ranges::any_of(json::elements(*choices), positive)) &&
         (type == nullptr || std::ranges::any_of(rule.positive, [&](const json::Value& value) {
            return fits_type(value, *type);
          }));
}

/// As `allows_positive`, looking through references, and one level into alternatives such as "an enum or
/// null".
bool could_be_positive(const json::Value& root, const Schemas& start, const VerdictRule& rule) {
  const auto all_allow = [&](const Schemas& schemas) {
    return std::ranges::all_of(schemas,
                               [&](const json::Value* schema) { return allows_positive(*schema, rule); });
  };
  const Schemas certain = applying(root, start, Reach::certain);
  for (const json::Value* schema : certain) {
    for (const auto* keyword : {"anyOf", "oneOf"}) {
      const json::Array& alternatives = json::elements(json::member(*schema, keyword));
      const auto allows = [&](const json::Value& one) {
        return all_allow(applying(root, {&one}, Reach::certain));
      };
      if (!alternatives.empty() && std::ranges::none_of(alternatives, allows)) return false;
    }
  }
  return all_allow(certain);
}

}  // namespace

const json::Value& standard_contract() {
  static const json::Value contract = json::literal(R"({
    "type": "object",
    "additionalProperties": false,
    "required": ["reason", "evidence", "verdict"],
    "properties": {
      "reason": {"type": "string", "minLength": 1, "description": "Why the text meets the rubric or does not, in a sentence or two."},
      "evidence": {
        "type": "array",
        "description": "One for each place that breaks the rubric. Empty if none does.",
        "items": {
          "type": "object",
          "additionalProperties": false,
          "required": ["quote", "fault"],
          "properties": {
            "quote": {"type": "string", "minLength": 1, "description": "A short passage, copied word for word."},
            "fault": {"type": "string", "description": "What is wrong with it."}
          }
        }
      },
      "verdict": {"enum": ["pass", "reject"]}
    },
    "if": {"properties": {"verdict": {"const": "reject"}}},
    "then": {"properties": {"evidence": {"minItems": 1}}}
  })");
  return contract;
}

Fallible<json::Schema, json::SchemaError> compiled(const json::Value& contract) {
  constexpr std::size_t most_kept = 8;
  constexpr std::size_t largest_kept_bytes = 16384;
  thread_local std::deque<std::pair<std::string, json::Schema>> recent;
  std::string text = json::write(contract);
  for (const auto& [source, schema] : recent) {
    if (source == text) return schema;
  }
  auto schema = json::Schema::compile(contract);
  if (schema && text.size() <= largest_kept_bytes) recent.emplace_front(std::move(text), *schema);
  if (recent.size() > most_kept) recent.pop_back();
  return schema;
}

std::optional<Problem> check_contract(const json::Value& contract) {
  if (const auto schema = compiled(contract); !schema) {
    return field_problem(Code::unsupported_schema, contract_pointer + schema.error().pointer,
                         schema.error().reason);
  }
  for (const json::Value* schema : applying(contract, {&contract}, Reach::possible)) {
    for (const std::string_view name : reasoning_members) {
      if (!declares(*schema, name)) continue;
      return field_problem(Code::invalid_request, contract_pointer,
                           fmt::format("declares {}, but private reasoning is never requested or stored; ask "
                                       "for a short reason instead",
                                       name));
    }
  }
  return std::nullopt;
}

std::optional<Problem> check_verdict_rule(const VerdictRule& rule) {
  if (json::pointer_steps(rule.pointer)) return std::nullopt;
  return field_problem(Code::invalid_request, "/policy/verdict_pointer",
                       "must be a JSON pointer, such as /verdict");
}

std::optional<Problem> check_gate(const json::Value& contract, const VerdictRule& rule) {
  if (rule.positive.empty()) return std::nullopt;
  Schemas here{&contract};
  for (const auto& step : json::pointer_steps(rule.pointer).value_or(std::vector<std::string>())) {
    if (omits(applying(contract, here, Reach::possible), step)) {
      return field_problem(
          Code::invalid_request, contract_pointer,
          fmt::format(
              "has no {} among its properties, so no answer would carry a verdict. Add it, or name the "
              "member with policy.verdict_pointer; for a job with no verdict, set policy.positive to []",
              step));
    }
    here = applying(contract, here, Reach::certain);
    for (auto& schema : here) schema = json::find(json::member(*schema, "properties"), step);
  }
  if (could_be_positive(contract, here, rule)) return std::nullopt;
  return field_problem(
      Code::invalid_request, contract_pointer,
      fmt::format("allows no positive verdict at {}: none of {}. List its passing values in policy.positive",
                  rule.pointer, text::head(json::write(rule.positive), 200)));
}

json::Array verdicts_listed(const json::Value& contract, const VerdictRule& rule) {
  Schemas here = applying(contract, {&contract}, Reach::possible);
  for (const auto& step : json::pointer_steps(rule.pointer).value_or(std::vector<std::string>())) {
    for (auto& schema : here) schema = json::find(json::member(*schema, "properties"), step);
    here = applying(contract, here, Reach::possible);
  }
  json::Array listed;
  for (const json::Value* schema : here) {
    std::ranges::copy(json::elements(json::member(*schema, "enum")), std::back_inserter(listed));
    if (const json::Value* constant = json::find(*schema, "const")) listed.push_back(*constant);
    if (json::member(*schema, "type") == "boolean") listed.insert(listed.end(), {true, false});
  }
  return listed;
}

std::optional<Problem> check_quote_pointers(const json::Value& question,
                                            const std::vector<std::string>& pointers) {
  const json::Value& contract = json::member(question, "return_contract");
  for (std::size_t i = 0; i < pointers.size(); ++i) {
    const auto refusal = [&](const std::string& demand) {
      return field_problem(Code::invalid_request, json::pointer_to("/policy/quote_pointers", i), demand);
    };
    const auto steps = json::pointer_steps(pointers[i]);
    if (!steps) return refusal("must be a JSON pointer, such as /findings/*/quote");
    if (json::find(question, "input") == nullptr)
      return refusal("needs a job, whose input is what is quoted");
    Schemas here{&contract};
    for (const auto& step : *steps) {
      const bool is_place = step == "*" || step.find_first_not_of("0123456789") == std::string::npos;
      if (!is_place && omits(applying(contract, here, Reach::possible), step))
        return refusal(fmt::format("names {}, which return_contract does not have there", step));
      here = applying(contract, here, Reach::certain);
      if (!is_place &&
          std::ranges::any_of(here, [](const auto* one) { return json::member(*one, "type") == "array"; }))
        return refusal(fmt::format("names {} in a list. Put /* before it, for every item", step));
      for (auto& schema : here)
        schema =
            is_place ? json::find(*schema, "items") : json::find(json::member(*schema, "properties"), step);
    }
  }
  return std::nullopt;
}

}  // namespace bailiff::rules
