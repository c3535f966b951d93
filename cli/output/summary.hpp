#pragma once

#include "cli/output/report_file.hpp"
#include "cli/output/standing_report.hpp"
#include "cli/output/terminal.hpp"

namespace bailiff::cli {

/// All that `run` or `status` has learned of its items, in little memory for each.
struct Summary {
  std::vector<Row> rows;
  Fold fold;
  gates::Trust trust;
  /// Null unless one of its formats was asked for.
  std::unique_ptr<gates::Report> report;

  /// What comes just before the totals. Beside JSON it goes to stderr.
  void print_remarks(const Leniency& accepts, bool as_json) const {
    for (const std::string& remark : remarks_on(rows, trust, accepts))
      as_json ? notify(remark) : print_line(remark);
  }

  void write_report(const std::string& path, const Leniency& accepts) const {
    std::vector<std::string> sentences = remarks_on(rows, trust, accepts);
    sentences.insert(sentences.begin(), totals_of(rows, false));
    write_report_file(path, [&](std::ostream& file) { report->write(file, sentences); });
  }
};

}  // namespace bailiff::cli
