#pragma once

#include <memory>

#include "json/value.hpp"
#include "platform/fallible.hpp"

namespace bailiff::json {

/// Why a schema was refused.
struct SchemaError {
  /// The keyword at fault, within the schema.
  std::string pointer;
  std::string reason;
};

struct Violation {
  /// Where in the value.
  std::string pointer;
  /// The schema's keyword.
  std::string keyword;
  /// What the value must be, as the rest of a sentence about it: "must be at most 5".
  std::string demand;
};

/// Whether violations may repeat the names of members that the schema does not declare.
enum class Quoting {
  /// Such a name appears as `*`, so that nothing of a refused value is kept.
  schema_only,
  /// For a person's own file or request, where the misspelt name is the news.
  member_names
};

struct SchemaGraph;

/// A JSON Schema (2020-12 or draft 7) of which every keyword is enforced. Immutable, and cheap to copy.
class Schema {
 public:
  /// Refuses, by name, any keyword that it could not enforce.
  [[nodiscard]] static Fallible<Schema, SchemaError> compile(const Value& schema);

  /// A schema that is part of this program.
  [[nodiscard]] static Schema built_in(const Value& schema);

  /// The first few violations; none if `value` is valid. A value that takes too many steps to check is not.
  [[nodiscard]] std::vector<Violation> check(const Value& value, Quoting quoting) const;

 private:
  std::shared_ptr<const SchemaGraph> graph_;
};

/// The part of `root` that a `$ref` names, or null if it names anything else.
[[nodiscard]] const Value* resolve_reference(const Value& root, std::string_view reference);

/// Whether `value` is of the type that a schema names so.
[[nodiscard]] bool has_type(const Value& value, std::string_view type);

}  // namespace bailiff::json
