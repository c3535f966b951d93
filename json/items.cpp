#include "json/items.hpp"

#include <utility>

namespace bailiff::json {
namespace {

constexpr std::size_t most_lines = 10'000;
/// As deep as `policy.max_attempts`. These have lines to spare, as they may follow a long input.
constexpr std::size_t outer_depth = 2;

}  // namespace

std::string_view ItemMeter::refusal() const {
  if (bytes_ > max_item_bytes)
    return "the entry that this is in has passed 12 MiB as JSON, and no question may have more than 8 MiB; "
           "split it";
  return items_ >= max_items ? "the file has more than 1,000,000 entries; split it into several" : "";
}

bool ItemMeter::admits_line(std::size_t depth) {
  if (lines_ >= (depth <= outer_depth ? 2 * most_lines : most_lines)) return false;
  ++lines_;
  return true;
}

void ItemMeter::finish(Value& value, Document& document, std::string pointer) {
  ++items_;
  bytes_ = lines_ = 0;
  if (take_)
    take_({{std::exchange(value, nullptr), std::exchange(document.line_by_pointer, {})}, std::move(pointer)});
}

}  // namespace bailiff::json
