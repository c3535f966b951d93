#include "gates/texts/sections.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "gates/bad_input.hpp"
#include "gates/files/file_kind.hpp"
#include "gates/texts/docx.hpp"
#include "gates/texts/markdown.hpp"
#include "platform/text.hpp"
#include "platform/text_file.hpp"
#include "rules/intake/evening.hpp"

namespace bailiff::gates {
namespace {

/// The largest question, in an encoding twice as wide.
constexpr std::size_t max_text_bytes = std::size_t{16} << 20;
constexpr std::size_t max_split_text_bytes = std::size_t{32} << 20;
/// A longer one is a paragraph that was taken for a heading, and would go unjudged.
constexpr std::size_t max_heading_length = 200;

/// A text that is read once, from its start to its end.
class LineCursor {
 public:
  /// `first` is the number of its first line.
  LineCursor(std::string_view text, std::size_t first) : rest_(text), line_(first) {}

  /// All that is left before that line.
  std::string_view take_until(std::size_t line) {
    std::size_t size = line == SIZE_MAX ? rest_.size() : 0;
    for (; line_ < line && size < rest_.size(); ++line_)
      size = std::min(rest_.find('\n', size), rest_.size() - 1) + 1;
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  [[nodiscard]] std::size_t line() const { return line_; }
  [[nodiscard]] bool is_at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
  std::size_t line_;
};

std::vector<Heading> lines_that_fit(const json::Pattern& pattern, LineCursor cursor) {
  std::vector<Heading> headings;
  while (!cursor.is_at_end()) {
    const std::size_t number = cursor.line();
    std::string_view line = cursor.take_until(number + 1);
    if (line.ends_with('\n')) line.remove_suffix(1);
    if (pattern.found_in(line)) headings.push_back({1, number, number + 1, std::string(line)});
  }
  return headings;
}

class Splitter {
 public:
  Splitter(Manuscript manuscript, const ReadingRules& rules, const std::string& file)
      : manuscript_(std::move(manuscript)),
        rules_(rules),
        file_(file),
        even_(rules::evened(manuscript_.text)),
        blank_lines_(rules::blank_lines_before(manuscript_.text)) {}

  Sections split() && {
    const std::vector<Heading> headings = find_headings();
    LineCursor cursor = rules_.is_exact ? LineCursor(manuscript_.text, 0) : LineCursor(even_, blank_lines_);
    for (std::size_t i = 0; i <= headings.size(); ++i) {
      const Heading* heading = i > 0 ? &headings[i - 1] : nullptr;
      if (heading != nullptr) cursor.take_until(heading->end);
      const std::size_t line = cursor.line();
      add(heading, cursor.take_until(i < headings.size() ? headings[i].line : SIZE_MAX), line);
    }
    if (made_.all.empty())
      made_.all.push_back({"", rules_.is_exact && headings.empty() ? manuscript_.text : ""});
    return std::move(made_);
  }

 private:
  // They are looked for in the evened text, so that a no-break space hides none.
  std::vector<Heading> find_headings() {
    if (rules_.pattern) return lines_that_fit(*rules_.pattern, {even_, blank_lines_});
    if (!rules_.splits()) return {};
    std::vector<Heading> headings = std::move(manuscript_.headings);
    if (manuscript_.paragraphs.empty()) {
      Outline outline = markdown_outline(even_);
      headings = std::move(outline.headings);
      const auto hidden = std::ranges::find_if(
          outline.hidden, [this](const Heading& one) { return one.level <= rules_.heading; });
      if (hidden != outline.hidden.end()) made_.hidden_heading = place_of(hidden->line + blank_lines_);
      for (Heading& heading : headings) {
        heading.line += blank_lines_;
        heading.end += blank_lines_;
      }
    }
    std::erase_if(headings, [this](const Heading& heading) { return heading.level > rules_.heading; });
    return headings;
  }

  void add(const Heading* heading, std::string_view text, std::size_t line) {
    std::string name = heading != nullptr ? name_of(*heading) : "";
    const auto blank = static_cast<std::size_t>(rules::blank_lines_before(text));
    const std::string_view body = LineCursor(text, 0).take_until(blank);
    if (body.size() == text.size()) {
      if (heading != nullptr) made_.bare_headings.push_back(std::move(name));
      return;
    }
    if (!rules_.is_exact) text = text.substr(body.size(), text.find_last_not_of('\n') + 1 - body.size());
    std::vector<std::int64_t> lines{1, place_of(line + blank)};
    const std::int64_t count = manuscript_.paragraphs.empty() ? 0 : std::ranges::count(text, '\n');
    for (std::int64_t i = 1; i <= count; ++i) {
      if (const std::size_t at = line + blank + i; place_of(at) != place_of(at - 1) + 1)
        lines.insert(lines.end(), {i + 1, place_of(at)});
    }
    made_.all.push_back({told_apart(name), std::string(text), std::move(lines)});
  }

  /// As the file's owner counts.
  [[nodiscard]] std::int64_t place_of(std::size_t line) const {
    const std::vector<std::int64_t>& paragraphs = manuscript_.paragraphs;
    return paragraphs.empty() ? static_cast<std::int64_t>(line) + 1
                              : paragraphs[std::min(line, paragraphs.size() - 1)];
  }

  [[nodiscard]] std::string name_of(const Heading& heading) const {
    std::u32string points = text::code_points(rules::evened(heading.words));
    std::ranges::replace_if(
        points, [](char32_t point) { return point < U' ' || (point >= 0x7F && point < 0xA0); }, U' ');
    if (points.size() > max_heading_length) {
      throw BadInput(fmt::format("{}:{}: this is taken for a heading, but has more than {} characters. {}",
                                 file_, place_of(heading.line), max_heading_length,
                                 rules_.pattern ? "Make texts.split.pattern fit only headings."
                                 : manuscript_.paragraphs.empty()
                                     ? "If a line of dashes follows it, put a blank line before that."
                                     : "Give it the style of body text."));
    }
    const std::string name(text::trimmed(text::from_code_points(points)));
    return name.empty() ? "Untitled" : name;
  }

  std::string told_apart(const std::string& name) {
    std::string distinct = name;
    for (std::int64_t& count = repeats_[name]; !taken_.insert(distinct).second;)
      distinct = fmt::format("{} ({})", name, 1 + ++count);
    return distinct;
  }

  Manuscript manuscript_;
  const ReadingRules& rules_;
  const std::string& file_;
  std::string even_;
  /// Those that evening took from its start.
  std::size_t blank_lines_;
  std::set<std::string> taken_;
  std::map<std::string, std::int64_t> repeats_;
  Sections made_;
};

}  // namespace

Sections sections_of(Manuscript manuscript, const ReadingRules& rules, const std::string& file) {
  return Splitter(std::move(manuscript), rules, file).split();
}

Sections read_sections(const std::string& file, const ReadingRules& rules) {
  if (is_word_document(file)) return sections_of(read_docx(file), rules, file);
  auto content = read_text_file(file, rules.encoding, rules.splits() ? max_split_text_bytes : max_text_bytes);
  if (!content) throw BadInput(content.error().message);
  return sections_of({std::move(*content)}, rules, file);
}

}  // namespace bailiff::gates
