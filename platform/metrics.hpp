#pragma once

#include <array>
#include <chrono>
#include <map>
#include <mutex>
#include <string>

namespace bailiff {

/// What this process has counted since it started. Callable from any thread.
class Metrics {
 public:
  void count_attempt(std::string_view outcome, std::string_view route);
  void count_call(std::string_view operation, int status);

  /// Times a commit, from its construction to its end. No decision rests on this clock.
  class CommitTimer {
   public:
    explicit CommitTimer(Metrics& metrics) : metrics_(metrics) {}
    CommitTimer(const CommitTimer&) = delete;
    CommitTimer& operator=(const CommitTimer&) = delete;
    ~CommitTimer() {
      metrics_.time_commit(
          std::chrono::floor<std::chrono::microseconds>(std::chrono::steady_clock::now() - start_));
    }

   private:
    Metrics& metrics_;
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  };

  /// In Prometheus's text format.
  [[nodiscard]] std::string text() const;

 private:
  void time_commit(std::chrono::microseconds duration);

  static constexpr std::array bounds_us{250, 500, 1000, 2500, 5000, 10000, 25000, 100000, 1000000};

  mutable std::mutex mutex_;
  std::map<std::pair<std::string, std::string>, std::int64_t> attempts_;
  std::map<std::pair<std::string, int>, std::int64_t> calls_;
  std::array<std::int64_t, bounds_us.size()> commits_within_{};
  std::int64_t commits_ = 0;
  std::chrono::microseconds commit_time_{};
};

/// The two lines that introduce a metric.
[[nodiscard]] std::string metric_heading(std::string_view name, std::string_view type, std::string_view help);

}  // namespace bailiff
