#include "gates/texts/markdown.hpp"

#include <algorithm>
#include <memory>
#include <set>
#include <utility>

#include <cmark.h>

#include "json/pattern.hpp"
#include "platform/text.hpp"

namespace bailiff::gates {
namespace {

/// CommonMark would take its last line for a heading.
std::size_t bytes_of_front_matter(std::string_view text) {
  static const auto opening = json::Pattern::compile(R"(^---\n(#[^\n]*\n)*[^\s:]+:(\s|$))");
  if (!opening->found_in(text.substr(0, 2000))) return 0;
  const std::size_t close = std::min(text.find("\n---\n"), text.find("\n...\n"));
  return close == std::string_view::npos ? 0 : close + 5;
}

std::string words_of(cmark_node* heading) {
  std::string words;
  const std::unique_ptr<cmark_iter, decltype(&cmark_iter_free)> walk(cmark_iter_new(heading),
                                                                     &cmark_iter_free);
  while (cmark_iter_next(walk.get()) != CMARK_EVENT_DONE) {
    cmark_node* node = cmark_iter_get_node(walk.get());
    const cmark_node_type type = cmark_node_get_type(node);
    if (type == CMARK_NODE_TEXT || type == CMARK_NODE_CODE) words += cmark_node_get_literal(node);
    if (type == CMARK_NODE_SOFTBREAK || type == CMARK_NODE_LINEBREAK) words += ' ';
  }
  return words;
}

bool is_underline(std::string_view line) {
  line = text::trimmed(line);
  return (line.starts_with('=') || line.starts_with('-')) &&
         line.find_first_not_of(line.front()) == std::string_view::npos;
}

bool is_only_tildes(std::string_view line) {
  return text::trimmed(line).starts_with('~') && line.find_first_not_of("~ ") == std::string_view::npos;
}

bool opens_with_hashes(std::string_view line) {
  static const auto hashes = json::Pattern::compile(R"(^ *#{1,6}(\s|$))");
  return hashes->found_in(line);
}

}  // namespace

Outline markdown_outline(std::string_view text) {
  const std::size_t skipped = bytes_of_front_matter(text);
  const auto lines_skipped = static_cast<std::size_t>(std::ranges::count(text.substr(0, skipped), '\n'));
  text.remove_prefix(skipped);
  const std::unique_ptr<cmark_node, decltype(&cmark_node_free)> document(
      cmark_parse_document(text.data(), text.size(), CMARK_OPT_DEFAULT), &cmark_node_free);
  std::size_t number = 0;
  const auto line_at = [&](std::size_t wanted) {
    for (; number < wanted; ++number) text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
    return text.substr(0, text.find('\n'));
  };
  Outline outline;
  std::set<std::size_t> over_dashes;
  bool has_two_hashes = false;
  for (cmark_node* node = cmark_node_first_child(document.get()); node != nullptr;
       node = cmark_node_next(node)) {
    const auto first = static_cast<std::size_t>(cmark_node_get_start_line(node) - 1);
    const cmark_node_type type = cmark_node_get_type(node);
    // A fence that names no language may be a scene break.
    if (type == CMARK_NODE_HTML_BLOCK || (type == CMARK_NODE_CODE_BLOCK && is_only_tildes(line_at(first)))) {
      for (std::size_t line = first + 1; std::cmp_less(line, cmark_node_get_end_line(node)); ++line) {
        if (const std::string_view words = text::trimmed(line_at(line)); opens_with_hashes(words)) {
          const auto level = std::ranges::find_if(words, [](char one) { return one != '#'; }) - words.begin();
          outline.hidden.push_back({level, lines_skipped + line});
        }
      }
    }
    if (type != CMARK_NODE_HEADING) continue;
    const int level = cmark_node_get_heading_level(node);
    // cmark gives an underlined heading the wrong last line.
    std::size_t last = first;
    if (!opens_with_hashes(line_at(first))) {
      ++last;
      while (!is_underline(line_at(last)) && !text.empty()) ++last;
      if (level == 2) over_dashes.insert(lines_skipped + first);
    }
    has_two_hashes = has_two_hashes || (level == 2 && last == first);
    outline.headings.push_back({level, lines_skipped + first, lines_skipped + last + 1, words_of(node)});
  }
  // Whoever writes ## means a line of dashes as a scene break, and the line above it would go unjudged.
  if (has_two_hashes)
    std::erase_if(outline.headings, [&](const Heading& one) { return over_dashes.contains(one.line); });
  return outline;
}

}  // namespace bailiff::gates
