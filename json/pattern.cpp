#include "json/pattern.hpp"

#include <map>

#include <fmt/core.h>
#include <re2/re2.h>

#include "platform/text.hpp"

namespace bailiff::json {
namespace {

// RE2's own \s and . know less of Unicode than ECMAScript's.
constexpr std::string_view spaces =
    R"(\x09-\x0D\x20\xA0\x{1680}\x{2000}-\x{200A}\x{2028}\x{2029}\x{202F}\x{205F}\x{3000}\x{FEFF})";
constexpr std::string_view not_spaces =
    R"(\x00-\x08\x0E-\x1F\x21-\x9F\xA1-\x{167F}\x{1681}-\x{1FFF}\x{200B}-\x{2027}\x{202A}-\x{202E})"
    R"(\x{2030}-\x{205E}\x{2060}-\x{2FFF}\x{3001}-\x{FEFE}\x{FF00}-\x{10FFFF})";
constexpr std::string_view any_but_line_end = R"([^\n\r\x{2028}\x{2029}])";

std::string re2_property(const std::string& name) {
  static const std::map<std::string, std::string> short_names{{"Letter", "L"},
                                                              {"Lowercase_Letter", "Ll"},
                                                              {"Uppercase_Letter", "Lu"},
                                                              {"Mark", "M"},
                                                              {"Number", "N"},
                                                              {"Decimal_Number", "Nd"},
                                                              {"digit", "Nd"},
                                                              {"Punctuation", "P"},
                                                              {"Symbol", "S"},
                                                              {"Separator", "Z"},
                                                              {"Control", "Cc"}};
  const auto found = short_names.find(name);
  return found == short_names.end() ? name : found->second;
}

/// Rewrites ECMAScript syntax as RE2's. What RE2 cannot do is passed on, for RE2 to refuse.
class Translator {
 public:
  explicit Translator(std::string_view source) : rest_(source) {}

  Fallible<std::string, PatternError> translate() && {
    while (!rest_.empty()) {
      // To RE2 these quote what follows and match one byte, which no translation around them survives.
      if (rest_.starts_with("\\Q") || rest_.starts_with("\\C"))
        return PatternError{fmt::format("invalid escape sequence: {}", rest_.substr(0, 2))};
      if (rest_.starts_with('\\')) {
        escape();
      } else if (in_class_) {
        inside_class();
      } else {
        outside_class();
      }
    }
    return std::move(out_);
  }

 private:
  bool take(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  template <class... Captures>
  bool take_match(const RE2& shape, Captures*... captures) {
    re2::StringPiece input(rest_);
    if (!RE2::Consume(&input, shape, captures...)) return false;
    rest_ = {input.data(), input.size()};
    return true;
  }

  void copy(std::size_t count) {
    out_ += rest_.substr(0, count);
    rest_.remove_prefix(std::min(count, rest_.size()));
  }

  void outside_class() {
    static const RE2 named_group(R"(\(\?<[A-Za-z_$][\w$]*>)");
    if (take(".")) {
      out_ += any_but_line_end;
    } else if (take("[^]")) {
      out_ += R"([\x00-\x{10FFFF}])";
    } else if (take("[]")) {
      out_ += R"([^\x00-\x{10FFFF}])";
    } else if (take_match(named_group)) {
      out_ += '(';
    } else {
      in_class_ = rest_.starts_with('[');
      copy(1);
    }
  }

  void inside_class() {
    if (rest_.starts_with('[')) out_ += '\\';  // RE2 would read [:alpha:] as a class.
    in_class_ = !rest_.starts_with(']');
    copy(1);
  }

  void escape() {
    static const RE2 surrogate_pair(R"(\\u([dD][89abAB][[:xdigit:]]{2})\\u([dD][c-fC-F][[:xdigit:]]{2}))");
    static const RE2 code_point(R"(\\u(?:([[:xdigit:]]{4})|\{([[:xdigit:]]{1,6})\}))");
    static const RE2 control(R"(\\c([A-Za-z]))");
    static const RE2 property(R"(\\([pP])\{(?:(?:Script|sc|General_Category|gc)=)?(\w+)\})");
    std::string first;
    std::string second;
    if (take_match(surrogate_pair, &first, &second)) {
      put(0x10000 + ((hex(first) & 0x3FF) << 10) + (hex(second) & 0x3FF));
    } else if (take_match(code_point, &first, &second)) {
      put(hex(first + second));
    } else if (take_match(control, &first)) {
      put(first[0] % 32);
    } else if (take_match(property, &first, &second)) {
      out_ += fmt::format("\\{}{{{}}}", first, re2_property(second));
    } else if (take("\\s")) {
      put_class(spaces);
    } else if (take("\\S")) {
      put_class(not_spaces);
    } else if (in_class_ && take("\\b")) {
      put('\b');
    } else {
      copy(2);
    }
  }

  static int hex(const std::string& digits) { return std::stoi(digits, nullptr, 16); }
  void put(int point) { out_ += fmt::format("\\x{{{:X}}}", point); }

  void put_class(std::string_view ranges) {
    out_ += in_class_ ? std::string(ranges) : fmt::format("[{}]", ranges);
    if (in_class_ && take("-")) out_ += "\\-";  // After a class, a dash starts no range.
  }

  std::string_view rest_;
  std::string out_;
  bool in_class_ = false;
};

}  // namespace

Fallible<Pattern, PatternError> Pattern::compile(std::string_view source) {
  const auto translated = Translator(source).translate();
  if (!translated) return translated.error();
  Pattern pattern;
  pattern.source_ = source;
  pattern.compiled_ = std::make_shared<const RE2>(*translated, RE2::Quiet);
  // RE2 searches byte by byte, and would find \B inside a character. The pattern is first compiled alone,
  // lest these brackets balance it.
  if (pattern.compiled_->ok() && translated->find("\\B") != std::string::npos)
    pattern.compiled_ = std::make_shared<const RE2>("^(?s:.)*?(?:" + *translated + ")", RE2::Quiet);
  if (!pattern.compiled_->ok())
    return PatternError{text::head(text::repaired(pattern.compiled_->error()), 100)};
  return pattern;
}

bool Pattern::found_in(std::string_view text) const {
  return RE2::PartialMatch(text, *compiled_);
}

bool equal_ignoring_case(std::string_view a, std::string_view b) {
  if (text::length(a) == a.size() && text::length(b) == b.size())
    return text::ascii_lower(a) == text::ascii_lower(b);
  if (text::length(a) != text::length(b)) return false;
  RE2::Options options(RE2::Quiet);
  options.set_literal(true);
  options.set_case_sensitive(false);
  return a == b || RE2::FullMatch(a, RE2(b, options));
}

}  // namespace bailiff::json
