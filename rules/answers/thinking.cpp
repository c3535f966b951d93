#include "rules/answers/thinking.hpp"

#include <algorithm>
#include <array>

#include "platform/text.hpp"

namespace bailiff::rules {
namespace {

struct Marks {
  std::string_view open;
  std::string_view close;
};

constexpr std::array<Marks, 17> known{{
    {"<think>", "</think>"},
    {"<thinking>", "</thinking>"},
    {"<thought>", "</thought>"},
    {"<thoughts>", "</thoughts>"},
    {"<reasoning>", "</reasoning>"},
    {"<scratchpad>", "</scratchpad>"},
    {"<seed:think>", "</seed:think>"},
    {"<mm:think>", "</mm:think>"},
    {"<longcat_think>", "</longcat_think>"},
    {"[think]", "[/think]"},
    {"[thinking]", "[/thinking]"},
    {"◁think▷", "◁/think▷"},
    {"<|begin_of_thought|>", "<|end_of_thought|>"},
    {"<|start_thinking|>", "<|end_thinking|>"},
    {"<|channel>thought", "<channel|>"},
    {"<|channel|>analysis<|message|>", "<|end|>"},
    {"<|start|>assistant<|channel|>analysis<|message|>", "<|end|>"},
}};

struct Mark {
  std::size_t at = 0;
  std::size_t end = 0;
  const Marks* pair = nullptr;
  bool opens = false;
};

std::optional<Mark> mark_at(std::string_view text, std::size_t at) {
  const auto is_there = [&](std::string_view mark) {
    return std::ranges::equal(text.substr(at, mark.size()), mark, [](char byte, char lower) {
      return (byte >= 'A' && byte <= 'Z' ? byte - 'A' + 'a' : byte) == lower;
    });
  };
  for (const Marks& pair : known) {
    if (is_there(pair.open)) return Mark{at, at + pair.open.size(), &pair, true};
    if (is_there(pair.close)) return Mark{at, at + pair.close.size(), &pair, false};
  }
  return std::nullopt;
}

std::optional<Mark> next_mark(std::string_view text, std::size_t from) {
  for (auto at = text.find_first_of(first_bytes_of_marks, from); at != std::string_view::npos;
       at = text.find_first_of(first_bytes_of_marks, at + 1)) {
    if (auto mark = mark_at(text, at)) return mark;
  }
  return std::nullopt;
}

std::optional<Mark> closing(std::string_view text, const Mark& open) {
  auto mark = next_mark(text, open.end);
  while (mark && (mark->opens || mark->pair->close != open.pair->close)) mark = next_mark(text, mark->end);
  return mark;
}

bool is_quoted(std::string_view text, std::size_t at) {
  const std::string_view before = text.substr(0, at);
  const std::string line = text::replaced(before.substr(before.rfind('\n') + 1), "\\\"", "");
  return std::ranges::count(line, '"') % 2 == 1 || line.ends_with('`') || line.ends_with('\'');
}

bool starts_line(std::string_view text, std::size_t at) {
  const auto last = text.substr(0, at).find_last_not_of(" \t\r");
  return last == std::string_view::npos || text[last] == '\n';
}

}  // namespace

std::string_view after_space(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(" \t\r\n"), text.size()));
}

std::size_t plain_text_ahead(std::string_view text) {
  const auto mark = mark_at(text, 0);
  if (!mark) return 1;
  // That one ends any message, and not only a draft.
  if (!mark->opens)
    return mark->pair->close == "<|end|>" && after_space(text.substr(mark->end)).empty() ? mark->end : 0;
  const auto close = mark->pair->open == "<think>" ? std::nullopt : closing(text, *mark);
  return close && text.substr(0, close->at).find('{') == std::string_view::npos ? close->end : 0;
}

std::optional<std::string_view> after_leading_thinking(std::string_view text) {
  text = after_space(text::without_byte_order_mark(text));
  for (auto open = mark_at(text, 0); open && open->opens; open = mark_at(text, 0)) {
    const auto close = closing(text, *open);
    if (!close) return std::nullopt;
    text = after_space(text.substr(close->end));
  }
  return text;
}

std::optional<std::string_view> after_unopened_thinking(std::string_view text) {
  const auto mark = next_mark(text, 0);
  if (!mark || mark->opens || is_quoted(text, mark->at)) return std::nullopt;
  // With nothing after it, what came before may have been the answer.
  const std::string_view rest = after_space(text.substr(mark->end));
  return rest.empty() ? std::nullopt : std::optional(rest);
}

std::string without_thinking(std::string_view text) {
  text = after_leading_thinking(after_unopened_thinking(text).value_or(text)).value_or("");
  std::string kept;
  for (auto mark = next_mark(text, 0); mark; mark = next_mark(text, mark->end)) {
    // Amid a line or a string, a mark is something that the reply talks about, and must not hide its verdict.
    if (!mark->opens || !starts_line(text, mark->at)) continue;
    const auto close = closing(text, *mark);
    if (!close) break;
    kept += text.substr(0, mark->at);
    text.remove_prefix(close->end);
    mark->end = 0;
  }
  return kept.append(text);
}

std::string_view clear_of_thinking(std::string_view text) {
  std::size_t from = 0;
  std::size_t until = std::string_view::npos;
  for (auto mark = next_mark(text, 0); mark; mark = next_mark(text, mark->end)) {
    until = mark->opens ? std::min(until, mark->at) : std::string_view::npos;
    if (!mark->opens) from = mark->end;
  }
  return text.substr(0, until).substr(from);
}

}  // namespace bailiff::rules
