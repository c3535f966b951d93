#pragma once

#include "cli/connection.hpp"
#include "cli/inputs.hpp"
#include "cli/output/run_report.hpp"

// What `run --report` writes.
namespace bailiff::cli {

/// Refuses, before anything is asked, a name that says no format or a place that cannot be written.
void check_report_file(const std::string& path);

/// Refuses a report that would replace what the run reads, or any file but a report in a folder of texts.
void check_report_replaces_no_input(const std::string& path, const Options& options, const Place& place,
                                    const InputOptions& input, const std::vector<Input>& inputs);

/// One HTML page that loads nothing, or JUnit XML, by the name's ending.
void write_report_file(const std::string& path, const std::vector<RunEntry>& entries, bool accept_flagged);

}  // namespace bailiff::cli
