#include "json/parse.hpp"

#include <algorithm>

#include <boost/container/small_vector.hpp>
#include <boost/json/basic_parser_impl.hpp>
#include <fmt/core.h>

#include "json/items.hpp"
#include "json/number.hpp"
#include "platform/ensure.hpp"
#include "platform/text.hpp"

namespace bailiff::json {
namespace {

using boost::json::error_code;
using Piece = boost::json::string_view;

/// Fields with longer pointers get no line of their own, or many items under one long key would take time and
/// memory by their product. The line of a field around them serves.
constexpr std::size_t longest_noted_pointer = 256;
/// Only so many objects of a document get room that they may not need.
constexpr std::size_t roomy_objects = 4096;

/// Builds the value for Boost's tokeniser. Boost's own builder misrounds numbers and lets the last of two
/// equal keys win.
class Builder {
 public:
  static constexpr std::size_t max_object_size = Object::max_size();
  static constexpr std::size_t max_array_size = Array::max_size();
  static constexpr std::size_t max_key_size = boost::json::string::max_size();
  static constexpr std::size_t max_string_size = boost::json::string::max_size();

  explicit Builder(boost::json::storage_ptr memory) : document{Value(std::move(memory))} {}

  Document document;
  /// Set for a file, along with the line being read.
  ItemMeter* meter = nullptr;
  std::size_t line = 0;
  std::string_view refusal;

  /// The field being read. A pointer of more than `enough` bytes may be cut short, but not to fewer.
  [[nodiscard]] std::string pointer(std::size_t enough = std::string::npos) const {
    std::string path;
    for (const Value* container : open_) {
      if (path.size() > enough) break;
      const bool innermost = container == open_.back();
      if (const Array* array = container->if_array()) {
        path = pointer_to(path, array->size() - (innermost ? 0 : 1));
      } else if (!innermost || slot_ != nullptr) {
        path = pointer_to(path, (container->get_object().end() - 1)->key().substr(0, enough));
      }
    }
    return path;
  }

  bool on_object_begin(error_code& error) {
    if (!fits(2, error)) return false;
    open_.push_back(&place());
    // Growing a member at a time is a large part of the work on a small document.
    open_.back()->emplace_object().reserve(++objects_ <= roomy_objects ? 6 : 0);
    return true;
  }

  bool on_array_begin(error_code& error) {
    if (!open_.empty() && !fits(2, error)) return false;
    open_.push_back(&place());
    open_.back()->emplace_array();
    return true;
  }

  bool on_object_end(std::size_t /*size*/, error_code& /*error*/) { return close(); }
  bool on_array_end(std::size_t /*size*/, error_code& /*error*/) { return close(); }

  bool on_key_part(Piece part, std::size_t /*size*/, error_code& error) {
    return fits(part.size(), error) && collect(part);
  }
  bool on_string_part(Piece part, std::size_t /*size*/, error_code& error) {
    return fits(part.size(), error) && collect(part);
  }
  bool on_number_part(Piece part, error_code& /*error*/) { return collect(part); }

  bool on_key(Piece last, std::size_t /*size*/, error_code& error) {
    if (!fits(last.size() + 3, error)) return false;
    Object& object = open_.back()->get_object();
    const auto [entry, is_new] = object.emplace(token(last), nullptr);
    parts_.clear();
    if (!is_new) return refuse("a key appears twice in one object; keep one", error);
    slot_ = &entry->value();
    note_line();
    return true;
  }

  bool on_string(Piece last, std::size_t /*size*/, error_code& error) {
    return fits(last.size() + 3, error) && add(Piece(token(last)));
  }
  bool on_int64(std::int64_t /*value*/, Piece last, error_code& error) { return add_number(last, error); }
  bool on_uint64(std::uint64_t /*value*/, Piece last, error_code& error) { return add_number(last, error); }
  bool on_double(double /*value*/, Piece last, error_code& error) { return add_number(last, error); }
  bool on_bool(bool value, error_code& error) { return fits(4, error) && add(value); }
  bool on_null(error_code& error) { return fits(4, error) && add(nullptr); }

  static bool on_document_begin(error_code& /*error*/) { return true; }
  static bool on_document_end(error_code& /*error*/) { return true; }
  static bool on_comment_part(Piece /*part*/, error_code& /*error*/) { return true; }
  static bool on_comment(Piece /*last*/, error_code& /*error*/) { return true; }

 private:
  bool collect(Piece part) {
    parts_.append(part);
    return true;
  }

  std::string_view token(Piece last) { return parts_.empty() ? std::string_view(last) : parts_.append(last); }

  bool fits(std::size_t bytes, error_code& error) {
    if (meter == nullptr) return true;
    meter->count(bytes);
    return meter->refusal().empty() || refuse(meter->refusal(), error);
  }

  /// How many containers are around an item.
  [[nodiscard]] std::size_t item_depth() const { return document.value.is_array() ? 1 : 0; }

  void note_line() {
    if (meter != nullptr && meter->admits_line(open_.size() - item_depth()))
      document.note_line(pointer(longest_noted_pointer), line);
  }

  bool end_value(Value& value) {
    if (meter != nullptr && open_.size() == item_depth())
      meter->finish(value, document, open_.empty() ? "" : pointer_to("", open_[0]->get_array().size() - 1));
    return true;
  }

  /// Where the next value goes.
  Value& place() {
    if (slot_ != nullptr) return *std::exchange(slot_, nullptr);
    note_line();
    return open_.empty() ? document.value : open_.back()->get_array().emplace_back(nullptr);
  }

  bool add(const auto& scalar) {
    Value& value = place() = scalar;
    parts_.clear();
    return end_value(value);
  }

  bool add_number(Piece last, error_code& error) {
    auto number = read_number(token(last));
    return number ? fits(2, error) && add(*number) : refuse(number.error().reason, error);
  }

  bool close() {
    Value& value = *open_.back();
    open_.pop_back();
    return end_value(value);
  }

  bool refuse(std::string_view reason, error_code& error) {
    refusal = reason;
    error = boost::json::error::syntax;
    return false;
  }

  boost::container::small_vector<Value*, 8> open_;
  std::size_t objects_ = 0;
  /// Where the value of the key just read goes.
  Value* slot_ = nullptr;
  std::string parts_;
};

class Parser {
 public:
  explicit Parser(std::size_t depth_limit, boost::json::storage_ptr memory = {})
      : parser_(options(depth_limit), std::move(memory)) {}

  /// Returns how much of `text` was taken.
  std::size_t feed(std::string_view text, bool more_follows) {
    return parser_.write_some(more_follows, text.data(), text.size(), error_);
  }

  [[nodiscard]] bool failed() const { return error_.failed(); }
  [[nodiscard]] bool done() const { return parser_.done(); }
  Builder& builder() { return parser_.handler(); }

  ParseError error_at(std::size_t line) {
    return {reason(), builder().pointer(), line, error_ == boost::json::error::too_deep};
  }

 private:
  static boost::json::parse_options options(std::size_t depth_limit) {
    boost::json::parse_options chosen;
    chosen.max_depth = depth_limit;
    return chosen;
  }

  std::string reason() {
    using boost::json::error;
    if (!builder().refusal.empty()) return std::string(builder().refusal);
    if (error_ == error::too_deep)
      return fmt::format("this is nested more than {} deep; flatten it", max_depth);
    if (error_ == error::incomplete) return "the JSON ends too soon; look for a missing bracket or quote";
    if (error_ == error::illegal_leading_surrogate || error_ == error::illegal_trailing_surrogate ||
        error_ == error::expected_utf16_escape) {
      return "this is half of a surrogate pair, so no character; the text was probably cut inside one";
    }
    return "this is not valid JSON; look for a stray or missing comma or quote, a comment, a raw line break "
           "in "
           "a string, half of a surrogate pair, or bytes that are not UTF-8";
  }

  boost::json::basic_parser<Builder> parser_;
  error_code error_;
};

Fallible<Prefix, ParseError> parse_first(std::string_view text, std::size_t depth_limit,
                                         boost::json::storage_ptr memory = {}) {
  Parser parser(depth_limit, std::move(memory));
  const std::size_t size = parser.feed(text, false);
  if (parser.failed()) return parser.error_at(line_at(text, size));
  return Prefix{std::move(parser.builder().document.value), size};
}

// The tokeniser tells no positions, so it is fed a line at a time.
Documents parse_file(std::string_view text, const TakeItem& take) {
  std::vector<Document> documents;
  ItemMeter meter(take);
  std::optional<Parser> parser;
  for (std::size_t line = 1; !text.empty(); ++line) {
    std::string_view piece = text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1);
    text.remove_prefix(piece.size());
    while (parser || !text::trimmed(piece).empty()) {
      if (!parser) parser.emplace(max_depth).builder().meter = &meter;
      parser->builder().line = line;
      piece.remove_prefix(parser->feed(piece, !text.empty()));
      if (parser->failed()) return parser->error_at(line);
      if (!parser->done()) break;
      if (!take) documents.push_back(std::move(parser->builder().document));
      parser.reset();
    }
  }
  return documents;
}

}  // namespace

Fallible<Value, ParseError> parse(std::string_view text, std::size_t depth_limit) {
  auto first = parse_first(text, depth_limit);
  if (!first) return first.error();
  if (first->size < text.size()) {
    return ParseError{"more text follows the JSON value; remove it", "", line_at(text, first->size)};
  }
  return std::move(first->value);
}

Fallible<Prefix, ParseError> parse_prefix(std::string_view text) {
  return parse_first(text, max_depth);
}

Glance::Glance(std::string_view text)
    : value_([&] {
        auto first = parse_first(text, max_wrapped_depth, &memory_);
        return first && first->size == text.size() ? std::move(first->value) : Value();
      }()) {}

Value literal(std::string_view text) {
  auto value = parse(text);
  ensure(value.has_value(), "JSON in the source is well formed");
  return std::move(*value);
}

Documents parse_documents(std::string_view text) {
  return parse_file(text, nullptr);
}

std::optional<ParseError> parse_items(std::string_view text, const TakeItem& take) {
  const Documents none = parse_file(text, take);
  return none ? std::nullopt : std::optional(none.error());
}

void Document::note_line(const std::string& pointer, std::size_t line) {
  if (pointer.size() <= longest_noted_pointer) line_by_pointer.emplace(pointer, line);
}

std::size_t Document::line_of(std::string pointer) const {
  for (;; pointer.resize(pointer.rfind('/'))) {
    if (const auto found = line_by_pointer.find(pointer); found != line_by_pointer.end())
      return found->second;
    if (!pointer.starts_with('/')) return 1;
  }
}

std::size_t line_at(std::string_view text, std::size_t offset) {
  return 1 + std::ranges::count(text.substr(0, offset), '\n');
}

}  // namespace bailiff::json
