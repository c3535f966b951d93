#pragma once

#include "messages/item.hpp"

// The parts of a question, by which one version of it is told from another.
namespace bailiff::rules {

/// Whether an input has other members beside a `text`.
[[nodiscard]] bool has_context(const json::Value& input);

/// Whether its input is a row's: named parts, of which none is a `text`. Only a row's or a text's question
/// has no `subject_id`.
[[nodiscard]] bool is_about_a_row(const json::Value& question);

/// Whether this member of a question, which is not its input, differs from one subject to the next.
[[nodiscard]] bool is_about_the_subject(std::string_view member);

/// Unless it is said how many parts of its context are shared, the first alone is taken to be.
[[nodiscard]] Outline outline_of(const json::Value& question, std::int64_t question_bytes,
                                 std::optional<std::int64_t> shared_parts);

/// The hash of each: `text`, `context:NAME`, `rubric`, `contract`, and `instructions` for all the rest. A
/// row's `text` is all of its columns.
[[nodiscard]] json::Object parts_of(const json::Value& question, const ItemTerms& terms = {});

/// The name of the part that a member of the input is.
[[nodiscard]] std::string part_for(std::string_view member);

/// The names of those that differ, or that only one has.
[[nodiscard]] std::vector<std::string> changed_parts(const json::Object& before, const json::Object& after);

}  // namespace bailiff::rules
