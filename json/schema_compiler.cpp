#include <algorithm>
#include <set>

#include <fmt/core.h>

#include "json/number.hpp"
#include "json/schema_graph.hpp"
#include "platform/ensure.hpp"
#include "platform/text.hpp"

namespace bailiff::json {
namespace {

using Link = SchemaNode::Link;
using Names = std::set<std::string_view>;

constexpr std::size_t max_reference_chain = 100;
constexpr std::size_t max_patterns = 500;

/// These say something about a value and demand nothing of it.
bool is_annotation(std::string_view keyword) {
  static const Names annotations{"$comment",     "title",           "description",      "default",
                                 "examples",     "deprecated",      "readOnly",         "writeOnly",
                                 "format",       "contentEncoding", "contentMediaType", "contentSchema",
                                 "discriminator"};
  return annotations.contains(keyword);
}

struct Refusal : std::exception {
  explicit Refusal(SchemaError why) : error(std::move(why)) {}
  SchemaError error;
};

class Compiler;

/// One keyword being compiled. Each reader refuses a value of the wrong shape.
struct Keyword {
  Compiler& compiler;
  SchemaNode& node;
  const Value& schema;
  const Value& value;
  std::string pointer;

  [[noreturn]] void refuse(std::string reason) const { throw Refusal({pointer, std::move(reason)}); }

  void expect(bool holds, std::string_view shape) const {
    if (!holds) refuse(fmt::format("must be {}", shape));
  }

  [[nodiscard]] const Value* number() const {
    expect(value.is_number(), "a number");
    return &value;
  }

  [[nodiscard]] std::size_t count() const {
    expect(value.is_number() && is_whole(value) && magnitude(value) >= 0, "a whole number, 0 or more");
    return static_cast<std::size_t>(std::min(magnitude(value), 1e18L));
  }

  [[nodiscard]] std::vector<std::string> names() const {
    expect(value.is_array() && std::ranges::all_of(value.get_array(), &Value::is_string),
           "a list of strings");
    return strings_of(value);
  }

  [[nodiscard]] std::vector<std::pair<std::string, Keyword>> entries() const {
    expect(value.is_object(), "an object");
    std::vector<std::pair<std::string, Keyword>> all;
    for (const auto& entry : value.get_object()) {
      all.emplace_back(entry.key(),
                       Keyword{compiler, node, schema, entry.value(), pointer_to(pointer, entry.key())});
    }
    return all;
  }

  [[nodiscard]] Link subschema() const;
  [[nodiscard]] std::vector<Link> subschemas() const;
  [[nodiscard]] Pattern pattern(std::string_view source) const;
};

class Compiler {
 public:
  explicit Compiler(SchemaGraph& graph) : graph_(graph) {}

  void compile() {
    link(graph_.source, "");
    // A work list, because a chain of references can be longer than the stack is deep.
    for (std::size_t next = 0; next < sources_.size(); ++next) fill(graph_.nodes[next], *sources_[next]);
    for (const SchemaNode& node : graph_.nodes) measure_chain(node, 0);
  }

  Link link(const Value& schema, const std::string& pointer) {
    const auto [entry, is_new] = nodes_.emplace(&schema, nullptr);
    if (is_new) {
      entry->second = &graph_.nodes.emplace_back(SchemaNode{.pointer = pointer});
      sources_.push_back(&schema);
    }
    return entry->second;
  }

  [[nodiscard]] const Value& root() const { return graph_.source; }
  [[nodiscard]] bool is_draft7() const {
    return string_at(root(), "$schema").find("draft-07") != std::string::npos;
  }
  bool admit_pattern() { return ++patterns_ <= max_patterns; }

 private:
  void fill(SchemaNode& node, const Value& schema);

  /// The longest run of schemas that apply to one value from here. An endless one would never finish.
  std::size_t measure_chain(const SchemaNode& node, std::size_t so_far) {
    const auto known = chains_.find(&node);
    if (so_far + (known != chains_.end() ? known->second : 0) > max_reference_chain) {
      throw Refusal(
          {node.pointer,
           "is in a loop of $ref (or a chain of over 100) that never moves into a member or an item"});
    }
    if (known != chains_.end()) return known->second;
    std::vector<Link> next{node.negated, node.condition, node.if_true, node.if_false};
    for (const auto* links : {&node.all_of, &node.any_of, &node.one_of})
      next.insert(next.end(), links->begin(), links->end());
    for (const auto& dependency : node.dependent_schemas) next.push_back(dependency.second);
    std::size_t longest = 0;
    for (const Link other : next) {
      if (other != nullptr) longest = std::max(longest, 1 + measure_chain(*other, so_far + 1));
    }
    return chains_[&node] = longest;
  }

  SchemaGraph& graph_;
  std::vector<const Value*> sources_;
  std::map<const Value*, Link> nodes_;
  std::map<Link, std::size_t> chains_;
  std::size_t patterns_ = 0;
};

Link Keyword::subschema() const {
  return compiler.link(value, pointer);
}

std::vector<Link> Keyword::subschemas() const {
  expect(!elements(value).empty(), "a list of one or more schemas");
  std::vector<Link> links;
  for (const Value& element : elements(value))
    links.push_back(compiler.link(element, pointer_to(pointer, links.size())));
  return links;
}

Pattern Keyword::pattern(std::string_view source) const {
  if (!compiler.admit_pattern())
    refuse(fmt::format("is one pattern too many; the limit is {}", max_patterns));
  auto compiled = Pattern::compile(source);
  if (!compiled) {
    refuse(
        fmt::format("has the pattern {}, which cannot be enforced ({}); write it without lookaround, "
                    "back-references or counts over 1000",
                    text::head(source, 100), compiled.error().reason));
  }
  return std::move(*compiled);
}

void read_dialect(const Keyword& k) {
  static const Names dialects{"json-schema.org/draft/2020-12/schema", "json-schema.org/draft-07/schema"};
  std::string_view uri = string_of(k.value);
  if (uri.ends_with('#')) uri.remove_suffix(1);
  if (const auto host = uri.find("://"); host != std::string_view::npos) uri.remove_prefix(host + 3);
  k.expect(dialects.contains(uri), "the address of JSON Schema 2020-12 or draft 7");
}

void read_reference(const Keyword& k) {
  const Value* target =
      k.value.is_string() ? resolve_reference(k.compiler.root(), string_of(k.value)) : nullptr;
  if (target == nullptr)
    k.refuse("must point to a part of this schema, as #/$defs/name does; nothing is fetched");
  if (k.compiler.is_draft7()) {
    static const Names harmless{"$ref", "$schema", "$id", "$defs", "definitions"};
    for (const auto& sibling : k.schema.get_object()) {
      if (!harmless.contains(sibling.key()) && !is_annotation(sibling.key())) {
        k.refuse(fmt::format("makes draft 7 ignore the {} beside it; put the two in an allOf",
                             std::string_view(sibling.key())));
      }
    }
  }
  k.node.all_of.push_back(k.compiler.link(*target, *text::percent_decoded(string_of(k.value).substr(1))));
}

void read_types(const Keyword& k) {
  static const Names known{"null", "boolean", "object", "array", "number", "integer", "string"};
  k.node.types = k.value.is_array() ? strings_of(k.value) : std::vector{std::string(string_of(k.value))};
  k.expect(!k.node.types.empty() &&
               std::ranges::all_of(k.node.types, [](const auto& type) { return known.contains(type); }),
           "one or more of \"null\" (in quotes), boolean, object, array, number, integer and string");
  // Each check goes through this list, so it must be short.
  std::set<std::string> seen;
  std::erase_if(k.node.types, [&](const std::string& type) { return !seen.insert(type).second; });
}

void read_items(const Keyword& k) {
  if (!k.value.is_array()) {
    k.node.other_items = k.subschema();
    return;
  }
  k.expect(find(k.schema, "prefixItems") == nullptr, "one schema when there is a prefixItems");
  k.node.leading_items = k.subschemas();
}

void read_additional_items(const Keyword& k) {
  if (!member(k.schema, "items").is_array()) k.refuse("has no effect unless items is a list; use items");
  k.node.other_items = k.subschema();
}

void read_definitions(const Keyword& k) {
  for (const auto& [name, definition] : k.entries()) (void)definition.subschema();
}

void read_dependencies(const Keyword& k) {
  for (const auto& [name, dependency] : k.entries()) {
    if (dependency.value.is_array()) {
      for (auto& needed : dependency.names()) k.node.dependent_required.emplace_back(name, std::move(needed));
    } else {
      k.node.dependent_schemas.emplace_back(name, dependency.subschema());
    }
  }
}

using KeywordReader = void (*)(const Keyword&);

const std::map<std::string_view, KeywordReader>& readers() {
  using K = const Keyword&;
  static const std::map<std::string_view, KeywordReader> all{
      {"$schema", read_dialect},
      {"$id",
       [](K k) { k.expect(k.node.pointer.empty(), "at the top only; refer to parts as #/$defs/name"); }},
      {"$ref", read_reference},
      {"$defs", read_definitions},
      {"definitions", read_definitions},
      {"type", read_types},
      {"const", [](K k) { k.node.constant = &k.value; }},
      {"enum",
       [](K k) {
         k.expect(k.value.is_array(), "a list");
         k.node.choices = &k.value;
       }},
      {"minimum", [](K k) { k.node.minimum = k.number(); }},
      {"maximum", [](K k) { k.node.maximum = k.number(); }},
      {"exclusiveMinimum", [](K k) { k.node.exclusive_minimum = k.number(); }},
      {"exclusiveMaximum", [](K k) { k.node.exclusive_maximum = k.number(); }},
      {"multipleOf",
       [](K k) {
         k.expect(magnitude(*k.number()) > 0, "above 0");
         k.node.multiple_of = &k.value;
       }},
      {"minLength", [](K k) { k.node.length.min = k.count(); }},
      {"maxLength", [](K k) { k.node.length.max = k.count(); }},
      {"pattern",
       [](K k) {
         k.expect(k.value.is_string(), "a string");
         k.node.pattern = k.pattern(string_of(k.value));
       }},
      {"minItems", [](K k) { k.node.item_count.min = k.count(); }},
      {"maxItems", [](K k) { k.node.item_count.max = k.count(); }},
      {"uniqueItems",
       [](K k) {
         k.expect(k.value.is_bool(), "true or false");
         k.node.unique_items = k.value.get_bool();
       }},
      {"prefixItems", [](K k) { k.node.leading_items = k.subschemas(); }},
      {"items", read_items},
      {"additionalItems", read_additional_items},
      {"contains", [](K k) { k.node.contains = k.subschema(); }},
      {"minContains", [](K k) { k.node.contained.min = k.count(); }},
      {"maxContains", [](K k) { k.node.contained.max = k.count(); }},
      {"minProperties", [](K k) { k.node.member_count.min = k.count(); }},
      {"maxProperties", [](K k) { k.node.member_count.max = k.count(); }},
      {"required", [](K k) { k.node.required = k.names(); }},
      {"properties",
       [](K k) {
         for (const auto& [name, entry] : k.entries()) k.node.properties[name] = entry.subschema();
       }},
      {"patternProperties",
       [](K k) {
         for (const auto& [source, entry] : k.entries())
           k.node.pattern_properties.emplace_back(entry.pattern(source), entry.subschema());
       }},
      {"additionalProperties", [](K k) { k.node.other_properties = k.subschema(); }},
      {"propertyNames", [](K k) { k.node.property_names = k.subschema(); }},
      {"dependencies", read_dependencies},
      {"dependentRequired", read_dependencies},
      {"dependentSchemas", read_dependencies},
      {"allOf", [](K k) { std::ranges::copy(k.subschemas(), std::back_inserter(k.node.all_of)); }},
      {"anyOf", [](K k) { k.node.any_of = k.subschemas(); }},
      {"oneOf", [](K k) { k.node.one_of = k.subschemas(); }},
      {"not", [](K k) { k.node.negated = k.subschema(); }},
      {"if", [](K k) { k.node.condition = k.subschema(); }},
      {"then", [](K k) { k.node.if_true = k.subschema(); }},
      {"else", [](K k) { k.node.if_false = k.subschema(); }},
  };
  return all;
}

std::string why_unsupported(std::string_view keyword) {
  std::vector<std::string> known{"title", "description"};
  for (const auto& reader : readers()) known.emplace_back(reader.first);
  const auto meant = keyword.starts_with("unevaluated") ? std::nullopt : text::likely_meant(keyword, known);
  return "is not a keyword that bailiff can enforce; " +
         (meant ? fmt::format("did you mean {}?", *meant) : "remove it, or say the same with other keywords");
}

void Compiler::fill(SchemaNode& node, const Value& schema) {
  node.refuses_all = schema == Value(false);
  if (!schema.is_bool() && !schema.is_object()) {
    throw Refusal({node.pointer, "must be a schema, such as {type: string}"});
  }
  for (const auto& entry : members(schema)) {
    const Keyword keyword{*this, node, schema, entry.value(), pointer_to(node.pointer, entry.key())};
    if (const auto reader = readers().find(entry.key()); reader != readers().end()) {
      reader->second(keyword);
    } else if (!is_annotation(entry.key())) {
      keyword.refuse(why_unsupported(entry.key()));
    }
  }
}

}  // namespace

const Value* resolve_reference(const Value& root, std::string_view reference) {
  if (!reference.starts_with('#')) return nullptr;
  const auto pointer = text::percent_decoded(reference.substr(1));
  return pointer ? resolve(root, *pointer) : nullptr;
}

Fallible<Schema, SchemaError> Schema::compile(const Value& schema) {
  auto graph = std::make_shared<SchemaGraph>();
  graph->source = schema;
  try {
    Compiler(*graph).compile();
  } catch (const Refusal& refusal) {
    return refusal.error;
  }
  Schema compiled;
  compiled.graph_ = std::move(graph);
  return compiled;
}

Schema Schema::built_in(const Value& schema) {
  auto compiled = compile(schema);
  ensure(compiled.has_value(), "a schema in the source compiles");
  return std::move(*compiled);
}

}  // namespace bailiff::json
