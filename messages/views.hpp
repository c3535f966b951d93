#pragma once

#include "messages/calls.hpp"

// What callers see. A view is made in two steps: the small part that actors and rules handle, and then the
// users' texts, which may be megabytes.
namespace bailiff {

/// The handoff view, without its texts.
[[nodiscard]] json::Object view_of(const Handoff& handoff, const std::vector<Relative>& related,
                                   const std::optional<Waiting>& waiting);

/// The few members of that by which a manager resumes.
[[nodiscard]] json::Object summary_of(const Handoff& handoff, const std::optional<Waiting>& waiting);

/// The result, without its output. The handoff has one.
[[nodiscard]] json::Object result_view_of(const Handoff& handoff);

[[nodiscard]] json::Array flags_of(const Handoff& handoff);

/// Null unless its texts have been erased.
[[nodiscard]] json::Value pruned_at(const Handoff& handoff);

/// Adds `result.output`, and for a tally `result.votes`, if `body` has a result.
void add_output(json::Object& body, const Texts& texts);

/// Adds the output and `relay_or_native_refs`, and the question if that was loaded.
void add_texts(json::Object& view, const Texts& texts);

/// Adds `private` and `forbidden_text`, which only the submitter may see.
void add_withheld(json::Object& view, const Texts& texts);

/// Adds `result.output` and `event.payload` to the reply about a receipt.
void add_contents(Reply& reply);

[[nodiscard]] json::Object receipt_view(const Receipt& receipt);
[[nodiscard]] std::string_view effect_view(Effect effect);
[[nodiscard]] json::Object view_of(const OpenEffect& effect);

/// An event, without its payload unless it announces the result of `announced`.
[[nodiscard]] json::Object view_of(const Event& event, const Handoff* announced);

/// The payload of the event that announces a handoff's result.
[[nodiscard]] json::Object announcement_of(const Handoff& handoff);

[[nodiscard]] json::Object view_of(const Token& token);
[[nodiscard]] json::Object view_of(const JournalEntry& entry);

}  // namespace bailiff
