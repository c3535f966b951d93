#pragma once

#include "cli/output/row.hpp"
#include "gates/questions.hpp"
#include "platform/spool.hpp"

// Findings by file and line, for a CI service.
namespace bailiff::cli {

/// GitHub's workflow commands. Until they are printed, GitHub is told to take no line for one, as a judge's
/// words or an item's name could pass for a command.
class Annotations {
 public:
  /// Unless they are wanted, it prints nothing.
  explicit Annotations(bool are_wanted);
  Annotations(const Annotations&) = delete;
  Annotations& operator=(const Annotations&) = delete;
  ~Annotations();

  void add(const gates::Questions& questions, const gates::Question& question, const Row& row,
           const json::Value& standing);
  void print();

 private:
  /// Empty once commands count again.
  std::string pause_;
  Spool lines_;
};

/// Gives each of an item's entries its file and its line, and the last its findings.
void add_locations(std::vector<RunEntry>& entries, const gates::Questions& questions,
                   const gates::Question& question, const json::Value& standing);

}  // namespace bailiff::cli
