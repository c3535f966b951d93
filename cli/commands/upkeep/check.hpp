#pragma once

#include "json/value.hpp"

namespace bailiff::cli {

/// An audit's report about `whole`, such as "store". `remedy` follows if it is damaged.
void print_findings(const json::Value& report, const std::string& whole, std::string_view remedy);

}  // namespace bailiff::cli
