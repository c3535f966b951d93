#include "gates/files/file_kind.hpp"

#include <algorithm>
#include <string>

#include "platform/text.hpp"

namespace bailiff::gates {
namespace {

using namespace std::string_view_literals;
using Words = std::initializer_list<std::string_view>;

/// Further in, a mark is part of what someone wrote.
constexpr std::size_t report_mark_bytes = 512;

bool ends_with_any(std::string_view name, Words endings) {
  return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

bool is_backup(std::string_view name) {
  return name.starts_with("~$") || (name.starts_with('#') && name.ends_with('#')) ||
         ends_with_any(name, {"~", ".autosave", ".backup", ".bak", ".old", ".orig", ".rej", ".save", ".swo",
                              ".swp", ".tmp", ".wbk"});
}

bool is_litter(std::string_view name) {
  const Words names{"$recycle.bin", "@eadir", "__macosx",   "desktop.ini",
                    "ehthumbs.db",  "icon\r", "lost+found", "system volume information",
                    "thumbs.db"};
  return std::ranges::count(names, name) > 0 || name.ends_with(":zone.identifier");
}

bool is_report(std::string_view name, std::string_view head) {
  const auto has = [&](std::string_view mark) {
    return head.substr(0, report_mark_bytes).find(mark) != std::string_view::npos;
  };
  if (name.ends_with(".md")) return head.starts_with(markdown_report_mark);
  // Only a report on texts could be met among them.
  if (name.ends_with(".csv")) return has("item,gate,standing,judge,");
  if (name.ends_with(".jsonl"))
    return head.starts_with(R"({"resource_id":)") && head.find(R"(,"standing":)") != std::string_view::npos;
  return ends_with_any(name, {".html", ".htm"}) ? has(page_report_mark)
                                                : name.ends_with(".xml") && has(junit_report_mark);
}

bool is_binary(std::string_view head) {
  // After the byte order mark of UTF-16 or UTF-32, any byte may be part of a letter.
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF") || head.starts_with("\0\0\xFE\xFF"sv))
    return false;
  constexpr std::string_view controls_of_text = "\a\b\t\n\v\f\r\x0E\x0F\x1A\x1B";
  return std::ranges::any_of(head, [&](char byte) {
    return static_cast<unsigned char>(byte) < ' ' && controls_of_text.find(byte) == std::string_view::npos;
  });
}

}  // namespace

FileKind kind_of(std::string_view name, std::string_view head) {
  const std::string lower = text::ascii_lower(name);
  if (lower.starts_with('.')) return FileKind::hidden;
  if (is_backup(lower)) return FileKind::backup;
  if (is_litter(lower)) return FileKind::litter;
  if (lower == "bailiff.yaml" || is_report(lower, head)) return FileKind::own;
  // Whatever its bytes are: a damaged chapter must stop the command, and not be passed over.
  if (ends_with_any(lower, {".txt", ".md", ".markdown", ".rst", ".adoc", ".tex", ".org", ".html", ".docx"}))
    return FileKind::prose;
  return is_binary(head) ? FileKind::binary : FileKind::other_text;
}

bool needs_its_head(std::string_view name) {
  return kind_of(name) == FileKind::other_text || ends_with_any(text::ascii_lower(name), {".html", ".md"});
}

bool is_table(std::string_view name) {
  return ends_with_any(text::ascii_lower(name), {".csv", ".tsv", ".jsonl", ".ndjson"});
}

bool is_word_document(std::string_view name) {
  return text::ascii_lower(name).ends_with(".docx");
}

}  // namespace bailiff::gates
