#pragma once

#include <chrono>
#include <string>

namespace bailiff::cli {

/// How far a long job has got, how fast it goes and how long it has left. On a terminal that is one line on
/// stderr, which is gone when the object is; in a log, a line now and then.
class ProgressBar {
 public:
  ProgressBar() = default;
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar();

  void draw(std::size_t done, std::size_t total, std::string_view note);

 private:
  using Moment = std::chrono::steady_clock::time_point;

  Moment started_ = std::chrono::steady_clock::now();
  Moment drawn_;
  Moment logged_ = started_;
};

}  // namespace bailiff::cli
