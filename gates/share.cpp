#include "gates/share.hpp"

#include <charconv>
#include <cmath>

#include <fmt/core.h>

#include "platform/text.hpp"

namespace bailiff::gates {

std::string Share::text() const {
  return fmt::format("{:g}%", value() * 100);
}

std::optional<Share> share_in(std::string_view text) {
  const bool is_percent = text.ends_with('%');
  text = text::trimmed(text.substr(0, text.size() - (is_percent ? 1 : 0)));
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  const bool is_in_range = number >= 0 && (is_percent ? number <= 100 : number < 1);
  if (error != std::errc() || end != text.end() || !is_in_range) return std::nullopt;
  return Share{std::llround(number * (is_percent ? Share::whole / 100 : Share::whole))};
}

std::string percent(double share) {
  return fmt::format("{:.1f}%", share * 100);
}

}  // namespace bailiff::gates
