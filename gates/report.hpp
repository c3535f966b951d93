#pragma once

#include <ostream>

#include "gates/questions.hpp"

namespace bailiff::gates {

enum class ReportFormat { markdown, csv, json_lines };

/// By the ending of a file's name.
[[nodiscard]] std::optional<ReportFormat> report_format_of(const std::filesystem::path& file);

/// Whether a file begins as one of these formats does.
[[nodiscard]] bool is_earlier_report(const std::filesystem::path& file);

/// Where each item stands, a line for each. It holds little in memory, however many there are.
class Report {
 public:
  /// A table's columns must have been kept.
  Report(ReportFormat format, const Questions& questions);

  /// `standing` is as `status --json` has it, and `reason` is the judge's, or says what the item waits for.
  void add(const Question& question, const json::Value& standing, const std::string& reason);

  /// `summary` has sentences on all of it, for a person.
  void write(std::ostream& out, const std::vector<std::string>& summary) const;

 private:
  /// One of ours gives way to a table's own column.
  [[nodiscard]] std::string name_for(std::string_view ours) const;
  [[nodiscard]] std::string record_of(const json::Object& own, const json::Value& standing,
                                      const std::string& reason) const;

  ReportFormat format_;
  const Questions& questions_;
  /// The tables' own, as keys.
  json::Object columns_;
  bool has_texts_ = false;
  bool is_ascii_ = true;
  /// In Markdown, the items that need attention; and then the others.
  Spool first_;
  Spool rest_;
};

}  // namespace bailiff::gates
