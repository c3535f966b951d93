#pragma once

#include "api/table/operation.hpp"

// What the parts of the table of operations are written with.

namespace bailiff::api {

/// The schema that a word such as "id" or "checkpoint" stands for.
[[nodiscard]] const json::Value& shared_member(std::string_view word);

/// An object with these members and no others. Each is a schema, or such a word.
[[nodiscard]] RequestSchema input(std::string_view properties, const std::vector<std::string>& required = {});

/// A handoff, with its `item` and one shared member more.
[[nodiscard]] RequestSchema handoff_with(std::string_view extra);

// Those of managers are in operations.cpp.
[[nodiscard]] std::vector<Operation> operations_on_standing();
[[nodiscard]] std::vector<Operation> operations_for_reviewers();
[[nodiscard]] std::vector<Operation> operations_for_admins();

}  // namespace bailiff::api
