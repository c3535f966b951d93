#include "json/yaml.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include <fmt/core.h>
#include <re2/re2.h>
#include <yaml.h>

#include "json/items.hpp"
#include "json/number.hpp"
#include "json/write.hpp"
#include "platform/text.hpp"

namespace bailiff::json {
namespace {

/// A few lines of aliases can otherwise expand to gigabytes.
constexpr std::size_t max_aliased_bytes = std::size_t{16} << 20;
constexpr std::string_view standard_tag = "tag:yaml.org,2002:";

/// libyaml follows YAML 1.1, which breaks lines at these three characters. In 1.2 and in JSON they are text,
/// so noncharacters stand in for them while it reads.
constexpr std::array<std::pair<std::string_view, std::string_view>, 3> stand_ins{
    {{"\u0085", "\uFDD0"}, {"\u2028", "\uFDD1"}, {"\u2029", "\uFDD2"}}};

std::string_view view(const yaml_char_t* text) {
  return text == nullptr ? "" : reinterpret_cast<const char*>(text);
}

bool is_one_of(std::string_view text, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, text) != words.end();
}

Fallible<Value, NumberError> read_based(std::string_view digits, int base) {
  std::uint64_t number = 0;
  if (std::from_chars(digits.begin(), digits.end(), number, base).ec != std::errc()) {
    return NumberError{"this integer does not fit 64 bits; put it in quotes"};
  }
  return read_number(std::to_string(number));
}

/// What an unquoted scalar means in the core schema.
Fallible<Value, NumberError> read_plain(std::string_view text) {
  static const RE2 decimal(R"([-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?)");
  static const RE2 based("0x[0-9a-fA-F]+|0o[0-7]+");
  static const RE2 not_finite(R"([-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN))");
  if (is_one_of(text, {"", "~", "null", "Null", "NULL"})) return Value();
  if (is_one_of(text, {"true", "True", "TRUE"})) return Value(true);
  if (is_one_of(text, {"false", "False", "FALSE"})) return Value(false);
  if (RE2::FullMatch(text, decimal)) return read_number(text.substr(text.starts_with('+') ? 1 : 0));
  if (RE2::FullMatch(text, based)) return read_based(text.substr(2), text[1] == 'x' ? 16 : 8);
  if (RE2::FullMatch(text, not_finite)) return NumberError{"JSON has no such number; put it in quotes"};
  return Value(text);
}

class Reader {
 public:
  struct Refusal : std::exception {
    explicit Refusal(ParseError why) : error(std::move(why)) {}
    ParseError error;
  };

  Reader(std::string_view text, const TakeItem& take) : text_(text), meter_(take), keeps_documents_(!take) {
    place_stand_ins();
    yaml_parser_initialize(&parser_);
    yaml_parser_set_input_string(&parser_, reinterpret_cast<const unsigned char*>(text_.data()),
                                 text_.size());
  }
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  ~Reader() {
    yaml_event_delete(&event_);
    yaml_parser_delete(&parser_);
  }

  std::vector<Document> documents() {
    std::vector<Document> all;
    while (advance() != YAML_STREAM_END_EVENT) {
      if (event_.type != YAML_DOCUMENT_START_EVENT) continue;
      advance();
      document_ = {};
      item_nesting_ = event_.type == YAML_SEQUENCE_START_EVENT ? 1 : 0;
      document_.value = node(0);
      if (document_.value.is_null()) continue;
      if (item_nesting_ == 0) meter_.finish(document_.value, document_, "");
      if (keeps_documents_) all.push_back(std::move(document_));
    }
    return all;
  }

 private:
  void place_stand_ins() {
    static const RE2 taken(R"([\x{FDD0}-\x{FDD2}]|\\(?:u|U0000)(?i:FDD)[0-2])");
    for (const auto& stand_in : stand_ins) {
      const auto at = text_.find(stand_in.first);
      if (at == std::string::npos) continue;
      if (!has_stand_ins_ && RE2::PartialMatch({text_.data(), text_.size()}, taken)) {
        throw Refusal({"this line separator cannot be kept; write it as an escape in double quotes", "",
                       line_at(text_, at)});
      }
      has_stand_ins_ = true;
      text_ = with_stand_ins_ = text::replaced(text_, stand_in.first, stand_in.second);
    }
  }

  [[nodiscard]] std::size_t line() const { return event_.start_mark.line + 1; }

  [[noreturn]] void refuse(std::string_view reason) const {
    throw Refusal({std::string(reason), pointer_, line()});
  }

  yaml_event_type_t advance() {
    yaml_event_delete(&event_);
    if (yaml_parser_parse(&parser_, &event_) == 0) throw Refusal(syntax_error());
    return event_.type;
  }

  [[nodiscard]] ParseError syntax_error() const {
    const std::size_t at = parser_.error == YAML_READER_ERROR ? line_at(text_, parser_.problem_offset) - 1
                                                              : parser_.problem_mark.line;
    std::string reason = fmt::format("this is not valid YAML: {}",
                                     parser_.problem != nullptr ? parser_.problem : "out of memory");
    if (parser_.context != nullptr && parser_.context_mark.line != at) {
      reason += fmt::format(" {} that starts on line {}", parser_.context, parser_.context_mark.line + 1);
    }
    return {reason + "; " + std::string(likely_remedy()), pointer_, at + 1};
  }

  // Text pasted from a chat or a web page brings these two along.
  [[nodiscard]] std::string_view likely_remedy() const {
    if (text_.starts_with("```")) return "remove the Markdown fence around it";
    if (text_.find(":\u00A0") != std::string_view::npos || text_.find("\n\u00A0") != std::string_view::npos) {
      return "replace its non-breaking spaces with plain ones";
    }
    return "indent with spaces, and put text that holds ': ' or ' #' in quotes";
  }

  void count(std::size_t bytes) {
    meter_.count(bytes);
    if (!meter_.refusal().empty()) refuse(meter_.refusal());
  }

  void note_line(std::size_t nesting) {
    if (nesting < item_nesting_ || meter_.admits_line(nesting - item_nesting_))
      document_.note_line(pointer_, line());
  }

  Value node(std::size_t nesting) {
    count(event_.type == YAML_SCALAR_EVENT ? event_.data.scalar.length + 1 : 2);
    note_line(nesting);
    switch (event_.type) {
      case YAML_ALIAS_EVENT: return alias(nesting);
      case YAML_SCALAR_EVENT: return anchored(std::string(view(event_.data.scalar.anchor)), scalar());
      case YAML_SEQUENCE_START_EVENT: {
        const std::string anchor(view(event_.data.sequence_start.anchor));
        check_collection(view(event_.data.sequence_start.tag), "seq", nesting);
        return anchored(anchor, sequence(nesting + 1));
      }
      default: {
        const std::string anchor(view(event_.data.mapping_start.anchor));
        check_collection(view(event_.data.mapping_start.tag), "map", nesting);
        return anchored(anchor, mapping(nesting + 1));
      }
    }
  }

  void check_collection(std::string_view tag, std::string_view kind, std::size_t nesting) const {
    if (!tag.empty() && tag != std::string(standard_tag).append(kind)) refuse_tag();
    check_depth(nesting + 1);
  }

  void check_depth(std::size_t nesting) const {
    if (nesting > max_depth) refuse(fmt::format("this is nested more than {} deep; flatten it", max_depth));
  }

  [[noreturn]] void refuse_tag() const {
    refuse("this YAML tag has no meaning in JSON; remove it, or put text that starts with '!' in quotes");
  }

  Value anchored(const std::string& anchor, Value value) {
    if (!anchor.empty()) {
      count_copy(anchor.size() + written_size(value));
      anchors_.insert_or_assign(anchor, value);
    }
    return value;
  }

  void count_copy(std::size_t bytes) {
    aliased_bytes_ += bytes;
    if (aliased_bytes_ > max_aliased_bytes) refuse("aliases expand to more than 16 MiB; use fewer");
  }

  Value alias(std::size_t nesting) {
    const auto found = anchors_.find(std::string(view(event_.data.alias.anchor)));
    if (found == anchors_.end()) {
      refuse("this alias has no anchor before it; put text that starts with '*' in quotes");
    }
    const std::size_t bytes = written_size(found->second);
    count_copy(bytes);
    count(bytes);
    check_depth(nesting + depth(found->second));
    return found->second;
  }

  [[nodiscard]] std::string scalar_text() const {
    std::string content(reinterpret_cast<const char*>(event_.data.scalar.value), event_.data.scalar.length);
    if (!has_stand_ins_) return content;
    for (const auto& [original, stand_in] : stand_ins) content = text::replaced(content, stand_in, original);
    return content;
  }

  [[nodiscard]] bool is_plain() const { return event_.data.scalar.style == YAML_PLAIN_SCALAR_STYLE; }

  [[nodiscard]] Value scalar() const {
    const std::string_view tag = view(event_.data.scalar.tag);
    const std::string_view kind = tag.starts_with(standard_tag) ? tag.substr(standard_tag.size()) : "";
    if (tag == "!" || kind == "str" || (tag.empty() && !is_plain())) return Value(scalar_text());
    if (!tag.empty() && !is_one_of(kind, {"null", "bool", "int", "float"})) refuse_tag();
    auto value = read_plain(scalar_text());
    if (!value) refuse(value.error().reason);
    return std::move(*value);
  }

  Value sequence(std::size_t nesting) {
    Array array;
    const std::size_t own = pointer_.size();
    for (; advance() != YAML_SEQUENCE_END_EVENT; pointer_.resize(own)) {
      pointer_ += pointer_to("", array.size());
      array.push_back(node(nesting));
      if (nesting == item_nesting_) meter_.finish(array.back(), document_, pointer_);
    }
    return array;
  }

  Value mapping(std::size_t nesting) {
    Object object;
    Array merged;
    bool has_merge = false;
    const std::size_t own = pointer_.size();
    for (; advance() != YAML_MAPPING_END_EVENT; pointer_.resize(own)) {
      if (event_.type != YAML_SCALAR_EVENT)
        refuse("a key must be text; put text that starts with '{' or '[' in quotes");
      count(event_.data.scalar.length + 3);
      const std::string key = scalar_text();
      pointer_ += pointer_to("", key);
      const bool merges = key == "<<" && is_plain();
      if (merges ? std::exchange(has_merge, true) : object.contains(key))
        refuse("this key appears twice; keep one");
      note_line(nesting);
      advance();
      Value value = node(nesting);
      if (!merges) {
        object.emplace(key, std::move(value));
      } else if (value.is_array()) {
        merged.insert(merged.end(), value.get_array().begin(), value.get_array().end());
      } else {
        merged.push_back(std::move(value));
      }
    }
    for (const Value& source : merged) {
      if (!source.is_object()) {
        pointer_ += "/<<";
        refuse("only mappings can be merged");
      }
      for (const auto& entry : source.get_object()) object.emplace(entry.key(), entry.value());
    }
    return object;
  }

  std::string_view text_;
  /// What `text_` is a view of, if it has stand-ins.
  std::string with_stand_ins_;
  bool has_stand_ins_ = false;
  /// The field being read. It is changed in place, or each item would copy the long key that it stands under.
  std::string pointer_;
  yaml_parser_t parser_{};
  yaml_event_t event_{};
  Document document_;
  ItemMeter meter_;
  bool keeps_documents_;
  /// 1 if the document is a list of items, and 0 if it is one itself.
  std::size_t item_nesting_ = 0;
  std::map<std::string, Value> anchors_;
  std::size_t aliased_bytes_ = 0;
};

Documents parse_yaml_file(std::string_view text, const TakeItem& take) {
  // libyaml would take a byte order mark of UTF-16 as leave to read that.
  if (const auto at = text::first_invalid(text))
    return ParseError{"these bytes are not UTF-8; save the text in that encoding", "", line_at(text, *at)};
  try {
    return Reader(text, take).documents();
  } catch (const Reader::Refusal& refusal) {
    return refusal.error;
  }
}

}  // namespace

Documents parse_yaml(std::string_view text) {
  return parse_yaml_file(text, nullptr);
}

std::optional<ParseError> parse_yaml_items(std::string_view text, const TakeItem& take) {
  const Documents none = parse_yaml_file(text, take);
  return none ? std::nullopt : std::optional(none.error());
}

}  // namespace bailiff::json
