#include <algorithm>
#include <unordered_set>

#include <fmt/core.h>

#include "json/number.hpp"
#include "json/schema_graph.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::json {
namespace {

constexpr std::size_t max_violations = 10;
/// Forty definitions that each name the next one twice need 2^40 steps, with no loop to refuse.
constexpr std::size_t max_steps = 20'000'000;
constexpr std::size_t max_recursion = 1000;
constexpr std::size_t bytes_per_step = 16;
constexpr std::size_t steps_per_division = 8;

std::string type_phrase(const std::vector<std::string>& types) {
  static const std::map<std::string_view, std::string_view> phrases{
      {"null", "null"},       {"boolean", "true or false"},  {"object", "an object"}, {"array", "a list"},
      {"number", "a number"}, {"integer", "a whole number"}, {"string", "a string"}};
  std::vector<std::string> parts;
  parts.reserve(types.size());
  for (const auto& type : types) parts.emplace_back(phrases.at(type));
  return text::joined(parts, " or ");
}

std::string quoted(const Value& value) {
  return text::head(write(value), 200);
}

/// A place in the value, as a chain up the stack: it is spelled out only for a violation.
struct Place {
  const Place* parent = nullptr;
  std::string_view name;
  std::optional<std::size_t> index;

  [[nodiscard]] std::string pointer() const {
    if (parent == nullptr) return "";
    return index ? pointer_to(parent->pointer(), *index) : pointer_to(parent->pointer(), name);
  }
};

class Validator {
 public:
  explicit Validator(Quoting quoting) : quoting_(quoting) {}

  std::vector<Violation> run(const SchemaNode& root, const Value& value) && {
    check(root, value, {});
    if (exhausted_) return {{"", "$ref", "takes too many steps to check against this schema"}};
    return std::move(violations_);
  }

 private:
  /// `demand` is called only if the violation will be reported.
  template <class Demand>
  void require(bool holds, const Place& place, std::string_view keyword, const Demand& demand) {
    if (holds) return;
    ++failures_;
    if (trials_ == 0 && violations_.size() < max_violations) {
      violations_.push_back({place.pointer(), std::string(keyword), demand()});
    }
  }

  bool spend(std::size_t steps) {
    steps_ += steps;
    exhausted_ = exhausted_ || steps_ > max_steps || recursion_ > max_recursion;
    return !exhausted_;
  }

  /// `object.if_contains(name)`, paid for by the length of the name.
  const Value* look_up(const Object& object, std::string_view name) {
    return spend(name.size() / bytes_per_step) ? object.if_contains(name) : nullptr;
  }

  /// `a == b`, paid for by how much of them is compared.
  bool equal(const Value& a, const Value& b) {
    if (a.is_string() && a.get_string().size() == string_of(b).size())
      return spend(a.get_string().size() / bytes_per_step) && a == b;
    if (!a.is_structured() || a.kind() != b.kind()) return a == b;
    const auto parts_equal = [&](const Value& x, const Value& y) { return spend(1) && equal(x, y); };
    if (a.is_array()) return std::ranges::equal(a.get_array(), b.get_array(), parts_equal);
    return a.get_object().size() == b.get_object().size() &&
           std::ranges::all_of(a.get_object(), [&](const auto& entry) {
             const Value* other = look_up(b.get_object(), entry.key());
             return other != nullptr && parts_equal(entry.value(), *other);
           });
  }

  /// Whether `value` fits, with nothing reported if it does not.
  bool fits(const SchemaNode& node, const Value& value) {
    const std::size_t before = failures_;
    ++trials_;
    check(node, value, {});
    --trials_;
    return std::exchange(failures_, before) == before;
  }

  void check(const SchemaNode& node, const Value& value, const Place& place) {
    if (!spend(1)) return;
    ++recursion_;
    check_kind(node, value, place);
    if (value.is_number()) check_number(node, value, place);
    if (value.is_string()) check_string(node, value.get_string(), place);
    if (value.is_array()) check_array(node, value.get_array(), place);
    if (value.is_object()) check_object(node, value, place);
    check_combinations(node, value, place);
    --recursion_;
  }

  void check_kind(const SchemaNode& node, const Value& value, const Place& place) {
    require(!node.refuses_all, place, "false", [] { return "is not allowed"; });
    require(node.types.empty() ||
                std::ranges::any_of(node.types, [&](const auto& type) { return has_type(value, type); }),
            place, "type", [&] { return "must be " + type_phrase(node.types); });
    require(node.constant == nullptr || equal(*node.constant, value), place, "const",
            [&] { return "must be " + quoted(*node.constant); });
    if (node.choices == nullptr) return;
    const Array& choices = node.choices->get_array();
    spend(choices.size() / 4);
    require(std::ranges::any_of(choices, [&](const Value& choice) { return equal(choice, value); }), place,
            "enum", [&] {
              const auto meant = quoting_ == Quoting::member_names
                                     ? text::likely_meant(string_of(value), strings_of(*node.choices))
                                     : std::nullopt;
              return "must be one of " + quoted(*node.choices) +
                     (meant ? "; did you mean " + *meant + "?" : "");
            });
  }

  void check_number(const SchemaNode& node, const Value& value, const Place& place) {
    const auto bound = [&](const Value* limit, std::string_view keyword, std::string_view relation,
                           auto holds) {
      require(limit == nullptr || holds(magnitude(value), magnitude(*limit)), place, keyword,
              [&] { return fmt::format("must be {} {}", relation, number_text(*limit)); });
    };
    bound(node.minimum, "minimum", "at least", std::greater_equal());
    bound(node.maximum, "maximum", "at most", std::less_equal());
    bound(node.exclusive_minimum, "exclusiveMinimum", "above", std::greater());
    bound(node.exclusive_maximum, "exclusiveMaximum", "below", std::less());
    if (node.multiple_of != nullptr) spend(steps_per_division);
    require(node.multiple_of == nullptr || is_multiple(value, *node.multiple_of), place, "multipleOf",
            [&] { return "must be a multiple of " + number_text(*node.multiple_of); });
  }

  /// `keyword` is what follows "min" or "max".
  void check_count(CountRange range, std::size_t count, const Place& place, std::string_view keyword,
                   std::string_view unit) {
    if (count >= range.min && count <= range.max) return;
    const bool too_few = count < range.min;
    const std::size_t limit = too_few ? range.min : range.max;
    require(false, place, std::string(too_few ? "min" : "max").append(keyword), [&] {
      return fmt::format("must have at {} {} {}{}", too_few ? "least" : "most", limit, unit,
                         limit == 1 ? "" : "s");
    });
  }

  void check_string(const SchemaNode& node, std::string_view value, const Place& place) {
    spend(value.size() / bytes_per_step);
    check_count(node.length, text::length(value), place, "Length", "character");
    if (const auto& pattern = node.pattern) {
      require(pattern->found_in(value), place, "pattern",
              [&] { return "must match " + text::head(pattern->source(), 200); });
    }
  }

  void check_array(const SchemaNode& node, const Array& array, const Place& place) {
    if (!spend(array.size())) return;
    check_count(node.item_count, array.size(), place, "Items", "item");
    for (std::size_t i = 0; i < array.size(); ++i) {
      const SchemaNode* item = i < node.leading_items.size() ? node.leading_items[i] : node.other_items;
      if (item != nullptr) check(*item, array[i], {.parent = &place, .index = i});
    }
    if (node.contains != nullptr) {
      const auto matches =
          std::ranges::count_if(array, [&](const Value& item) { return fits(*node.contains, item); });
      check_count(node.contained, matches, place, "Contains", "matching item");
    }
    if (node.unique_items) {
      std::unordered_set<std::string> seen;
      for (const Value& item : array) spend(4 + seen.insert(canonical(item)).first->size() / 4);
      require(seen.size() == array.size(), place, "uniqueItems", [] { return "must not repeat an item"; });
    }
  }

  void check_object(const SchemaNode& node, const Value& value, const Place& place) {
    const Object& object = value.get_object();
    if (!spend(object.size() + node.required.size() + node.dependent_required.size() +
               node.dependent_schemas.size()))
      return;
    // Members first: a misspelt name explains the missing one.
    for (const auto& entry : object) check_member(node, entry.key(), entry.value(), place);
    for (const auto& name : node.required) {
      require(look_up(object, name) != nullptr, {&place, name}, "required", [] { return "is required"; });
    }
    check_count(node.member_count, object.size(), place, "Properties", "member");
    for (const auto& dependency : node.dependent_required) {
      require(look_up(object, dependency.first) == nullptr || look_up(object, dependency.second) != nullptr,
              {&place, dependency.second}, "dependentRequired",
              [&] { return "is required with " + dependency.first; });
    }
    for (const auto& [name, dependent] : node.dependent_schemas) {
      if (look_up(object, name) != nullptr) check(*dependent, value, place);
    }
  }

  void check_member(const SchemaNode& node, std::string_view name, const Value& value, const Place& object) {
    if (!spend(name.size() / bytes_per_step)) return;
    const auto declared = node.properties.find(name);
    bool covered = declared != node.properties.end();
    const Place place{&object, covered || quoting_ == Quoting::member_names ? name : "*"};
    if (covered) check(*declared->second, value, place);
    for (const auto& [pattern, schema] : node.pattern_properties) {
      if (!spend(4 + name.size() / bytes_per_step) || !pattern.found_in(name)) continue;
      covered = true;
      check(*schema, value, place);
    }
    require(node.property_names == nullptr || fits(*node.property_names, Value(name)), place, "propertyNames",
            [] { return "has a name that is not allowed"; });
    if (covered || node.other_properties == nullptr) return;
    if (!node.other_properties->refuses_all) return check(*node.other_properties, value, place);
    require(false, place, "additionalProperties", [&] { return unknown_member(node, name); });
  }

  [[nodiscard]] std::string unknown_member(const SchemaNode& node, std::string_view name) const {
    std::vector<std::string> known;
    known.reserve(node.properties.size());
    for (const auto& property : node.properties) known.push_back(property.first);
    const auto meant = quoting_ == Quoting::member_names ? text::likely_meant(name, known) : std::nullopt;
    if (meant) return fmt::format("is not a known field; did you mean {}?", *meant);
    if (known.empty()) return "is not a known field";
    return "is not a known field; those are " + text::head(text::joined(known, ", "), 400);
  }

  void check_combinations(const SchemaNode& node, const Value& value, const Place& place) {
    const auto fitting = [&](const SchemaNode* other) { return fits(*other, value); };
    for (const SchemaNode* other : node.all_of) check(*other, value, place);
    require(node.any_of.empty() || std::ranges::any_of(node.any_of, fitting), place, "anyOf",
            [] { return "must fit at least one of the alternatives"; });
    require(node.one_of.empty() || std::ranges::count_if(node.one_of, fitting) == 1, place, "oneOf",
            [] { return "must fit exactly one of the alternatives"; });
    require(node.negated == nullptr || !fitting(node.negated), place, "not",
            [] { return "has a form that is ruled out"; });
    if (node.condition == nullptr) return;
    if (const SchemaNode* branch = fitting(node.condition) ? node.if_true : node.if_false)
      check(*branch, value, place);
  }

  Quoting quoting_;
  std::vector<Violation> violations_;
  std::size_t failures_ = 0;
  std::size_t trials_ = 0;
  std::size_t steps_ = 0;
  std::size_t recursion_ = 0;
  bool exhausted_ = false;
};

}  // namespace

std::vector<Violation> Schema::check(const Value& value, Quoting quoting) const {
  return Validator(quoting).run(graph_->nodes.front(), value);
}

bool has_type(const Value& value, std::string_view type) {
  if (value.is_number()) return type == "number" || (type == "integer" && is_whole(value));
  if (value.is_bool()) return type == "boolean";
  return type == std::string_view(boost::json::to_string(value.kind()));
}

}  // namespace bailiff::json
