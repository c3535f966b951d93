#include "platform/metrics.hpp"

#include <fmt/core.h>

#include "platform/text.hpp"

namespace bailiff {

void Metrics::count_attempt(std::string_view outcome, std::string_view route) {
  const std::lock_guard lock(mutex_);
  ++attempts_[{std::string(outcome), std::string(route)}];
}

void Metrics::count_call(std::string_view operation, int status) {
  const std::lock_guard lock(mutex_);
  ++calls_[{std::string(operation), status}];
}

void Metrics::time_commit(std::chrono::microseconds duration) {
  const std::lock_guard lock(mutex_);
  ++commits_;
  commit_time_ += duration;
  for (std::size_t i = 0; i < bounds_us.size(); ++i)
    commits_within_[i] += duration.count() <= bounds_us[i] ? 1 : 0;
}

std::string Metrics::text() const {
  const std::lock_guard lock(mutex_);
  std::string out =
      metric_heading("bailiff_attempts_total", "counter", "Attempts that have ended, by outcome and route.");
  for (const auto& [labels, count] : attempts_) {
    out += fmt::format("bailiff_attempts_total{{outcome=\"{}\",route={}}} {}\n", labels.first,
                       text::quoted(labels.second), count);
  }
  out += metric_heading("bailiff_calls_total", "counter", "Calls answered, by operation and status.");
  for (const auto& [labels, count] : calls_) {
    out += fmt::format("bailiff_calls_total{{operation=\"{}\",status=\"{}\"}} {}\n", labels.first,
                       labels.second, count);
  }
  out +=
      metric_heading("bailiff_commit_seconds", "histogram", "The time of each group commit, with its sync.");
  for (std::size_t i = 0; i < bounds_us.size(); ++i) {
    out += fmt::format("bailiff_commit_seconds_bucket{{le=\"{}\"}} {}\n", bounds_us[i] / 1e6,
                       commits_within_[i]);
  }
  return out + fmt::format(
                   "bailiff_commit_seconds_bucket{{le=\"+Inf\"}} {0}\nbailiff_commit_seconds_sum "
                   "{1}\nbailiff_commit_seconds_count {0}\n",
                   commits_, std::chrono::duration<double>(commit_time_).count());
}

std::string metric_heading(std::string_view name, std::string_view type, std::string_view help) {
  return fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n", name, help, type);
}

}  // namespace bailiff
