#include "platform/text.hpp"

#include <algorithm>
#include <cstring>

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>
#include <fmt/core.h>
#include <utf8/checked.h>

namespace bailiff::text {
namespace {

bool continues_character(char byte) {
  return (static_cast<unsigned char>(byte) & 0xC0) == 0x80;
}

bool is_control(char32_t point) {
  return point < 0x20 || (point >= 0x7F && point <= 0x9F);
}

// These reorder or break what follows them, so text could pose as another column or line.
bool rearranges_text(char32_t point) {
  return (point >= 0x2028 && point <= 0x202E) || (point >= 0x2066 && point <= 0x2069);
}

/// Letters added, dropped or changed, and neighbours swapped.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector cost(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      std::size_t& best = cost[i][j] = i + j;
      if (i == 0 || j == 0) continue;
      best = std::min(
          {cost[i - 1][j] + 1, cost[i][j - 1] + 1, cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        best = std::min(best, cost[i - 2][j - 2] + 1);
    }
  }
  return cost.back().back();
}

}  // namespace

bool is_ascii(std::string_view bytes) {
  std::uint64_t all = 0;
  for (std::uint64_t eight = 0; bytes.size() >= sizeof eight; bytes.remove_prefix(sizeof eight)) {
    std::memcpy(&eight, bytes.data(), sizeof eight);
    all |= eight;
  }
  for (const unsigned char byte : bytes) all |= byte;
  return (all & 0x8080808080808080) == 0;
}

std::optional<std::size_t> first_invalid(std::string_view bytes) {
  if (is_ascii(bytes)) return std::nullopt;
  const auto* const found = utf8::find_invalid(bytes.begin(), bytes.end());
  if (found == bytes.end()) return std::nullopt;
  return found - bytes.begin();
}

std::string repaired(std::string_view bytes) {
  std::string text;
  while (const auto bad = first_invalid(bytes)) {
    text.append(bytes.substr(0, *bad)).append("\uFFFD");
    bytes.remove_prefix(*bad + 1);
  }
  return text.append(bytes);
}

std::u32string code_points(std::string_view text) {
  std::u32string points;
  utf8::utf8to32(text.begin(), text.end(), std::back_inserter(points));
  return points;
}

std::string from_code_points(std::u32string_view points) {
  std::string text;
  utf8::utf32to8(points.begin(), points.end(), std::back_inserter(text));
  return text;
}

std::size_t length(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

std::string head(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  while (max_bytes > 0 && continues_character(text[max_bytes])) --max_bytes;
  return std::string(text.substr(0, max_bytes)) + "…";
}

std::string tail(std::string_view text, std::size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  text.remove_prefix(text.size() - max_bytes);
  while (!text.empty() && continues_character(text.front())) text.remove_prefix(1);
  return "…" + std::string(text);
}

std::string printable(std::string_view bytes) {
  if (std::ranges::all_of(bytes, [](char byte) { return byte >= ' ' && byte <= '~'; }))
    return std::string(bytes);
  std::string line;
  for (const char32_t point : code_points(repaired(bytes))) {
    if (point == '\n') {
      line += "\\n";
    } else if (point == '\t') {
      line += "\\t";
    } else if (is_control(point) || rearranges_text(point)) {
      line += fmt::format("\\u{:04x}", static_cast<unsigned>(point));
    } else {
      utf8::append(point, std::back_inserter(line));
    }
  }
  return line;
}

std::string quoted(std::string_view bytes) {
  return '"' + replaced(replaced(printable(bytes), "\\", "\\\\"), "\"", "\\\"") + '"';
}

std::string percent_encoded(std::string_view bytes) {
  return boost::urls::encode(bytes, boost::urls::unreserved_chars - ".~");
}

std::optional<std::string> percent_decoded(std::string_view text) {
  const auto checked = boost::urls::make_pct_string_view(text);
  return checked ? std::optional(checked->decode()) : std::nullopt;
}

bool has_control_character(std::string_view text) {
  for (const auto* next = text.begin(); next != text.end();) {
    if (is_control(utf8::next(next, text.end()))) return true;
  }
  return false;
}

std::string_view without_byte_order_mark(std::string_view bytes) {
  return bytes.substr(bytes.starts_with(byte_order_mark) ? byte_order_mark.size() : 0);
}

std::string_view trimmed(std::string_view bytes) {
  constexpr std::string_view space = " \t\r\n";
  const auto first = bytes.find_first_not_of(space);
  if (first == std::string_view::npos) return {};
  return bytes.substr(first, bytes.find_last_not_of(space) - first + 1);
}

std::string ascii_lower(std::string_view bytes) {
  std::string lower(bytes);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

std::string replaced(std::string_view bytes, std::string_view from, std::string_view to) {
  std::string result;
  for (auto at = bytes.find(from); at != std::string_view::npos; at = bytes.find(from)) {
    result.append(bytes.substr(0, at)).append(to);
    bytes.remove_prefix(at + from.size());
  }
  return result.append(bytes);
}

std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (const auto& part : parts) {
    if (&part != parts.data()) text += separator;
    text += part;
  }
  return text;
}

std::string first_few(std::vector<std::string> names, std::size_t most, std::string_view separator) {
  const std::size_t count = names.size();
  names.resize(std::min(count, most));
  return joined(names, separator) + (count > most ? " and " + std::to_string(count - most) + " more" : "");
}

std::vector<std::string> split(std::string_view bytes, char separator) {
  std::vector<std::string> parts(1);
  for (const char byte : bytes) byte == separator ? (void)parts.emplace_back() : parts.back().push_back(byte);
  return parts;
}

std::string shell_word(std::string_view text) {
  const auto is_plain = [](unsigned char byte) {
    return byte >= 0x80 || std::isalnum(byte) != 0 ||
           std::string_view("_-./@:+,").find(static_cast<char>(byte)) != std::string_view::npos;
  };
  if (!text.empty() && std::ranges::all_of(text, is_plain)) return std::string(text);
  return "'" + replaced(text, "'", R"('\'')") + "'";
}

std::optional<std::string> likely_meant(std::string_view word, const std::vector<std::string>& known) {
  if (word.size() > 100) return std::nullopt;
  const std::string typed = ascii_lower(word);
  std::optional<std::string> best;
  std::size_t best_distance = std::max<std::size_t>(typed.size() >= 4 ? 2 : 1, typed.size() / 3) + 1;
  for (const auto& name : known) {
    const std::size_t distance = edit_distance(typed, ascii_lower(name));
    if (distance < best_distance) {
      best = name;
      best_distance = distance;
    }
  }
  if (best || typed.size() < 4) return best;
  // People shorten long names: `timeout` for `timeout_ms`, `worker_class` for `target_worker_class`.
  const auto longer = std::ranges::find_if(
      known, [&](const auto& name) { return ascii_lower(name).find(typed) != name.npos; });
  return longer == known.end() ? std::nullopt : std::optional(*longer);
}

}  // namespace bailiff::text
