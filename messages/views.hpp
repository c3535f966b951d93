#pragma once

#include "messages/handoff.hpp"

// What callers see. A view is made in two steps: the small part that actors and rules handle, and then the
// users' texts, which may be megabytes.
namespace bailiff {

/// The handoff view, without its texts.
[[nodiscard]] json::Object view_of(const Handoff& handoff, const std::vector<Relative>& related,
                                   const std::optional<Waiting>& waiting);

/// The result, without its output. The handoff has one.
[[nodiscard]] json::Object result_view_of(const Handoff& handoff);

[[nodiscard]] json::Array flags_of(const Handoff& handoff);

/// Adds `result.output`, if `body` has a result.
void add_output(json::Object& body, const Texts& texts);

/// Adds the output and `relay_or_native_refs`, and the question if that was loaded.
void add_texts(json::Object& view, const Texts& texts);

/// Adds `private` and `forbidden_text`, which only the submitter may see.
void add_withheld(json::Object& view, const Texts& texts);

}  // namespace bailiff
