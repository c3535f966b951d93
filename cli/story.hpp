#pragma once

#include "json/value.hpp"

namespace bailiff::cli {

/// A handoff view for a person: the question, each attempt and why it ended, the verdict, the receipts.
void print_story(const json::Value& view);

}  // namespace bailiff::cli
