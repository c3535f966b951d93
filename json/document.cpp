#include "json/document.hpp"

#include <fmt/core.h>

#include "json/yaml.hpp"
#include "platform/text.hpp"

namespace bailiff::json {
namespace {

constexpr std::size_t max_file_bytes = std::size_t{256} << 20;

bool is_json(const std::filesystem::path& path, std::string_view content) {
  const std::string ending = text::ascii_lower(path.extension().string());
  if (ending == ".yaml" || ending == ".yml") return false;
  if (ending == ".json" || ending == ".jsonl" || ending == ".ndjson") return true;
  return text::trimmed(content).starts_with('{') || text::trimmed(content).starts_with('[');
}

FileError explained(const std::filesystem::path& path, const ParseError& error) {
  const std::string field = text::head(field_name(error.pointer), 200);
  return mistake_in(path, error.line, fmt::format("{}{}{}.", field, field.empty() ? "" : ": ", error.reason));
}

}  // namespace

Fallible<std::vector<Document>, FileError> read_documents(const std::filesystem::path& path,
                                                          const std::string& encoding) {
  const auto content = read_text_file(path, encoding, max_file_bytes);
  if (!content) return content.error();
  auto documents = is_json(path, *content) ? parse_documents(*content) : parse_yaml(*content);
  if (documents) return std::move(*documents);
  return explained(path, documents.error());
}

std::optional<FileError> read_items(const std::filesystem::path& path, const std::string& encoding,
                                    const TakeItem& take) {
  const auto content = read_text_file(path, encoding, max_file_bytes);
  if (!content) return content.error();
  const auto error = is_json(path, *content) ? parse_items(*content, take) : parse_yaml_items(*content, take);
  return error ? std::optional(explained(path, *error)) : std::nullopt;
}

FileError mistake_in(const std::filesystem::path& path, std::size_t line, std::string_view message) {
  return {fmt::format("{}:{}: {}", path == "-" ? "stdin" : path.string(), line, message)};
}

}  // namespace bailiff::json
