#pragma once

#include "cli/connection.hpp"
#include "cli/inputs.hpp"
#include "cli/output/verdicts.hpp"

// What `run --report` writes.
namespace bailiff::cli {

/// Refuses, before anything is asked, a name that says no format or a place that cannot be written.
void check_report_file(const std::string& path);

/// Refuses a report that would replace what the run reads, or any file but a report in a folder of texts.
void check_report_replaces_no_input(const std::string& path, const Options& options, const Place& place,
                                    const InputOptions& input, const gates::Questions& questions);

struct Reported {
  const std::vector<RunEntry>& entries;
  std::string totals;
  /// In RFC 3339.
  std::string began_at;
};

/// One HTML page that loads nothing, or JUnit XML, by the name's ending.
void write_report_file(const std::string& path, const Reported& run, bool accept_flagged);

}  // namespace bailiff::cli
