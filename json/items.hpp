#pragma once

#include <functional>

#include "json/parse.hpp"

// The items of a file are its documents, or the elements of those that are lists: in a gate file, the
// handoffs. A parsed value takes many times the memory of its text, so each is measured while it is read.
namespace bailiff::json {

/// Above the largest handoff, which has 8 MiB of question and 3 MiB beside it.
inline constexpr std::size_t max_item_bytes = std::size_t{12} << 20;
inline constexpr std::size_t max_items = 1'000'000;

struct Item {
  /// Its lines go by pointers from the document that the item stood in.
  Document document;
  /// Its own place there.
  std::string pointer;
};

/// Is given each item as soon as it has been read. It may throw.
using TakeItem = std::function<void(Item)>;

/// As `parse_documents` and `parse_yaml`, but no more than one item is held at a time.
[[nodiscard]] std::optional<ParseError> parse_items(std::string_view text, const TakeItem& take);
[[nodiscard]] std::optional<ParseError> parse_yaml_items(std::string_view text, const TakeItem& take);

/// For a parser: holds the items of one file to their limits.
class ItemMeter {
 public:
  explicit ItemMeter(TakeItem take) : take_(std::move(take)) {}

  /// Counts bytes that the item in hand will have at least, as JSON.
  void count(std::size_t bytes) { bytes_ += bytes; }

  /// Why the file is refused; empty while it is not.
  [[nodiscard]] std::string_view refusal() const;

  /// Whether a field this far into its item gets a line of its own. Otherwise that of one around it serves.
  [[nodiscard]] bool admits_line(std::size_t depth);

  /// `value`, at `pointer` in `document`, is a whole item. If items are taken, it and its lines are moved
  /// out.
  void finish(Value& value, Document& document, std::string pointer);

 private:
  TakeItem take_;
  std::size_t items_ = 0;
  std::size_t bytes_ = 0;
  std::size_t lines_ = 0;
};

}  // namespace bailiff::json
