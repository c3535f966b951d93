#pragma once

#include "cli/connection.hpp"
#include "cli/inputs.hpp"
#include "cli/output/verdicts.hpp"
#include "gates/report.hpp"

// What `--report` writes.
namespace bailiff::cli {

/// Refuses, before anything is asked, a place that cannot be written, or a name with none of these endings.
void check_report_file(const std::string& path, const std::vector<std::string>& endings);

/// Refuses a report that would replace what the run reads, or any file but a report in a folder of texts.
void check_report_replaces_no_input(const std::string& path, const Options& options, const Place& place,
                                    const InputOptions& input, const gates::Questions& questions);

/// Null for a format that has more than a line for each item.
[[nodiscard]] std::unique_ptr<gates::Report> report_for(const std::optional<std::string>& path,
                                                        const gates::Questions& questions);
[[nodiscard]] bool needs_columns(const std::optional<std::string>& path);

/// How a page that loads nothing begins.
[[nodiscard]] std::string start_of_page();

void write_report_file(const std::string& path, const std::function<void(std::ostream&)>& write);

struct Reported {
  const std::vector<RunEntry>& entries;
  std::string totals;
  std::vector<std::string> remarks;
  /// In RFC 3339.
  std::string began_at;
};

/// One HTML page that loads nothing, or JUnit XML, by the name's ending.
void write_report_file(const std::string& path, const Reported& run, bool accept_flagged);

}  // namespace bailiff::cli
