#pragma once

#include <array>
#include <map>

#include <boost/json/monotonic_resource.hpp>

#include "json/value.hpp"
#include "platform/fallible.hpp"

namespace bailiff::json {

/// How deep a caller's document may nest.
inline constexpr std::size_t max_depth = 100;
/// The same, for our own messages and rows, which wrap a caller's document in a few more levels.
inline constexpr std::size_t max_wrapped_depth = max_depth + 16;

struct ParseError {
  /// Never quotes the text.
  std::string reason;
  /// The field being read.
  std::string pointer;
  std::size_t line = 1;
  bool too_deep = false;
};

/// Strict JSON, whose canonical form loses nothing. Refused: duplicate keys, lone surrogates, bytes that are
/// not UTF-8, a byte order mark, and numbers that could not be kept.
[[nodiscard]] Fallible<Value, ParseError> parse(std::string_view text, std::size_t depth_limit = max_depth);

/// A value and how much text it took up.
struct Prefix {
  Value value;
  std::size_t size = 0;
};

/// As `parse`, for the value that `text` starts with.
[[nodiscard]] Fallible<Prefix, ParseError> parse_prefix(std::string_view text);

/// A stored document, parsed for a short look; null if it does not parse. A small one needs no allocation.
/// A copy of any part of it shares its memory, and so must not outlive it.
class Glance {
 public:
  explicit Glance(std::string_view text);

  const Value& operator*() const { return value_; }

 private:
  std::array<unsigned char, 8192> room_;
  boost::json::monotonic_resource memory_{room_.data(), room_.size()};
  Value value_;
};

/// JSON that is part of this program, such as the schema of an operation.
[[nodiscard]] Value literal(std::string_view text);

/// A value from a file, and where its parts stand.
struct Document {
  Value value;
  std::map<std::string, std::size_t> line_by_pointer;

  void note_line(const std::string& pointer, std::size_t line);

  /// The line of the field at `pointer`, or of the nearest one around it.
  [[nodiscard]] std::size_t line_of(std::string pointer) const;
};

using Documents = Fallible<std::vector<Document>, ParseError>;

/// Any number of values, as in a JSON or JSON Lines file.
[[nodiscard]] Documents parse_documents(std::string_view text);

/// From 1.
[[nodiscard]] std::size_t line_at(std::string_view text, std::size_t offset);

}  // namespace bailiff::json
