// The input is a JSON list: a schema, then values to check against it.

#include "json/parse.hpp"
#include "json/schema.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"
#include "tests/fuzz/fuzz.hpp"

namespace bailiff::fuzz {
namespace {

/// Whether `value` is valid; nothing if the check ran out of steps.
std::optional<bool> fits(const json::Schema& schema, const json::Value& value, json::Quoting quoting) {
  const auto violations = schema.check(value, quoting);
  if (!violations.empty() && violations.front().keyword == "$ref") return std::nullopt;
  return violations.empty();
}

/// Whether every `$ref` goes into `$defs`, so that a schema with the same `$defs` can enclose this one.
bool is_movable(const json::Value& schema) {
  const json::Value& reference = json::member(schema, "$ref");
  return (!reference.is_string() || json::string_of(reference).starts_with("#/$defs/")) &&
         std::ranges::all_of(json::elements(schema), is_movable) &&
         std::ranges::all_of(json::members(schema),
                             [](const auto& entry) { return is_movable(entry.value()); });
}

std::optional<json::Schema> negation_of(const json::Value& schema) {
  if (!is_movable(schema)) return std::nullopt;
  json::Object outer;
  outer["not"] = schema;
  if (const json::Value* definitions = json::find(schema, "$defs")) outer["$defs"] = *definitions;
  const auto compiled = json::Schema::compile(outer);
  return compiled ? std::optional(*compiled) : std::nullopt;
}

void check_violations(const json::Schema& schema, const json::Value& source, const json::Value& value) {
  const bool may_have_telltale = json::mentions(source, "Z");
  for (const auto& violation : schema.check(value, json::Quoting::schema_only)) {
    const std::string wording = violation.pointer + violation.demand;
    expect(json::pointer_steps(violation.pointer) && !text::first_invalid(wording),
           "a violation is well formed");
    expect(may_have_telltale || wording.find('Z') == std::string::npos, "a violation quotes only the schema");
  }
}

}  // namespace

void check(std::string_view input) {
  const auto list = json::parse(input);
  if (!list || json::elements(*list).empty()) return;
  const json::Value& source = list->get_array().front();
  const auto schema = json::Schema::compile(source);
  const auto sorted = json::Schema::compile(*json::parse(json::canonical(source)));
  expect(schema.has_value() == sorted.has_value(), "the order of keywords does not decide a refusal");
  if (!schema) {
    expect(!text::first_invalid(schema.error().reason), "a refusal is text");
    expect(json::resolve(source, schema.error().pointer) != nullptr, "a refusal points into the schema");
    return;
  }

  const auto negation = negation_of(source);
  for (const json::Value& value : list->get_array()) {
    const auto valid = fits(*schema, value, json::Quoting::member_names);
    // Each check that runs out of steps takes seconds.
    if (!valid) return;
    check_violations(*schema, source, value);
    expect(fits(*sorted, *json::parse(json::canonical(value)), json::Quoting::schema_only) != !*valid,
           "neither key order nor quoting decides validity");
    expect(!negation || fits(*negation, value, json::Quoting::schema_only) != *valid,
           "`not` gives the opposite");
  }
}

}  // namespace bailiff::fuzz
