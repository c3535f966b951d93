#pragma once

#include <deque>
#include <limits>
#include <map>

#include "json/pattern.hpp"
#include "json/schema.hpp"

// The compiled form of a schema, between its compiler and its validator.
namespace bailiff::json {

struct CountRange {
  std::size_t min = 0;
  std::size_t max = std::numeric_limits<std::size_t>::max();
};

/// One schema object. A keyword that it lacks is null or empty here.
struct SchemaNode {
  using Link = const SchemaNode*;

  std::string pointer;
  bool refuses_all = false;

  std::vector<std::string> types;
  const Value* constant = nullptr;
  const Value* choices = nullptr;

  const Value* minimum = nullptr;
  const Value* maximum = nullptr;
  const Value* exclusive_minimum = nullptr;
  const Value* exclusive_maximum = nullptr;
  const Value* multiple_of = nullptr;

  CountRange length;
  std::optional<Pattern> pattern;

  CountRange item_count;
  bool unique_items = false;
  std::vector<Link> leading_items;
  Link other_items = nullptr;
  Link contains = nullptr;
  CountRange contained{.min = 1};

  CountRange member_count;
  std::vector<std::string> required;
  std::map<std::string, Link, std::less<>> properties;
  std::vector<std::pair<Pattern, Link>> pattern_properties;
  Link other_properties = nullptr;
  Link property_names = nullptr;
  std::vector<std::pair<std::string, std::string>> dependent_required;
  std::vector<std::pair<std::string, Link>> dependent_schemas;

  /// `allOf`, and the target of `$ref`.
  std::vector<Link> all_of;
  std::vector<Link> any_of;
  std::vector<Link> one_of;
  Link negated = nullptr;
  Link condition = nullptr;
  Link if_true = nullptr;
  Link if_false = nullptr;
};

struct SchemaGraph {
  Value source;
  /// The root is first.
  std::deque<SchemaNode> nodes;
};

}  // namespace bailiff::json
