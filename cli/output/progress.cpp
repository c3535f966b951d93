#include "cli/output/progress.hpp"

#include <cmath>

#include <fmt/core.h>

#include "cli/output/terminal.hpp"
#include "platform/clock.hpp"

namespace bailiff::cli {
namespace {

constexpr std::size_t bar_length = 12;

std::string pace_of(std::size_t done, std::size_t total, double seconds) {
  if (done == 0) return {};
  const double rate = static_cast<double>(done) / seconds;
  const auto left = std::llround(std::ceil(static_cast<double>(total - done) / rate));
  return fmt::format("{}, {}{:0{}}:{:02} left, ",
                     rate >= 1 ? fmt::format("{:.0f}/s", rate) : fmt::format("{:.1f}/min", rate * 60),
                     left >= 3600 ? fmt::format("{}:", left / 3600) : "", left / 60 % 60,
                     left >= 3600 ? 2 : 1, left % 60);
}

}  // namespace

ProgressBar::~ProgressBar() {
  if (drawn_ > started_) draw_over({});
}

void ProgressBar::draw(std::size_t done, std::size_t total, std::string_view note) {
  const Moment now = std::chrono::steady_clock::now();
  if (now - drawn_ < 80ms) return;
  drawn_ = now;
  const std::string line =
      fmt::format("{}/{}  {}{}", done, total,
                  pace_of(done, total, std::chrono::duration<double>(now - started_).count()), note);
  const std::string bar(done * bar_length / total, '#');
  if (draw_over(fmt::format("[{:<{}}] {}", bar, bar_length, line)) || now - logged_ < 30s) return;
  logged_ = now;
  notify(line);
}

}  // namespace bailiff::cli
