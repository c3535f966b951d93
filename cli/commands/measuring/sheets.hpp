#pragma once

#include "gates/measure/measurement.hpp"

// What `measure` tells a person, in a terminal and on a page alike.
namespace bailiff::cli {

/// A heading, a table and sentences, of which any may be empty.
struct Sheet {
  std::string heading;
  /// The first has the names of the columns.
  std::vector<std::vector<std::string>> rows;
  std::vector<std::string> sentences;
};

/// Of the items on which a judge and the label disagree, it names at most `most_named`.
[[nodiscard]] std::vector<Sheet> sheets_of(const gates::Measurement& all, std::size_t most_named);

/// Such as "$0.0012", or "310 tokens" without a price; empty if neither is known.
[[nodiscard]] std::string cost_of_an_item(const gates::Measurement& all, const Rung& judge);

/// One HTML page that loads nothing.
[[nodiscard]] std::string page_about(const gates::Measurement& all);

}  // namespace bailiff::cli
