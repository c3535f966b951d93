#pragma once

#include <deque>

#include "cli/output/progress.hpp"
#include "cli/output/spend.hpp"
#include "cli/standing_views.hpp"

namespace bailiff::cli {

/// Waits for the results of a run's handoffs, and takes them. A holder of the data folder calls its routes
/// only for handoffs that are waited for.
class Awaiting {
 public:
  Awaiting(Client& client, const RunOptions& how, const Bill& bill)
      : client_(client), how_(how), bill_(bill) {}

  /// `fingerprint` is that of the question which the run asked. The appeals of its verdict are added to
  /// `entries`.
  void add(Entries& entries, const PackedHash& fingerprint, bool has_failed);
  /// Returns once each has a result, or can get none for now.
  void finish();

 private:
  struct Wait {
    Entries* entries = nullptr;
    std::size_t place = 0;
    const PackedHash* fingerprint = nullptr;

    [[nodiscard]] RunEntry& entry() const { return (*entries)[place]; }
  };

  void show_progress();
  void look_again();
  void revive(Wait wait);
  void await(Wait wait, bool unless_unavailable);
  void settle(Wait wait, const json::Value& view);
  void consume(Wait wait, const json::Value& view);

  Client& client_;
  const RunOptions& how_;
  const Bill& bill_;
  std::optional<ProgressBar> bar_;
  /// What has been spent so far, and when that was last asked.
  std::string cost_;
  std::chrono::steady_clock::time_point cost_asked_;
  std::deque<Wait> due_;
  /// Those that may end with no person's help.
  std::size_t out_ = 0;
  std::size_t consuming_ = 0;
  std::size_t open_ = 0;
  std::size_t results_ = 0;
  /// Each with the count of results when it was given up.
  std::vector<std::pair<Wait, std::size_t>> at_the_cap_;
  std::set<std::string> mentioned_;
  std::size_t total_ = 0;
  std::size_t passed_ = 0;
  std::size_t rejected_ = 0;
};

}  // namespace bailiff::cli
