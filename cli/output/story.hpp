#pragma once

#include "json/value.hpp"

namespace bailiff::cli {

/// A handoff view for a person: the question, each attempt and why it ended, the verdict, the receipts.
void print_story(const json::Value& view, const json::Array& routes = {});

/// A sentence about the `last_call` of a route's view.
[[nodiscard]] std::string last_call_text(const json::Value& call);

}  // namespace bailiff::cli
