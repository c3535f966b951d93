#pragma once

#include "cli/run_report.hpp"

// What `run --report` writes.
namespace bailiff::cli {

/// Refuses, before anything is asked, a name that says no format or a place that cannot be written.
void check_report_file(const std::string& path);

/// One HTML page that loads nothing, or JUnit XML, by the name's ending.
void write_report_file(const std::string& path, const std::vector<RunEntry>& entries, bool accept_flagged);

}  // namespace bailiff::cli
