#include "platform/text_file.hpp"

#include <algorithm>
#include <array>
#include <cstdint>

#include <fcntl.h>
#include <fmt/core.h>
#include <iconv.h>
#include <sys/stat.h>

#include "platform/descriptor.hpp"
#include "platform/text.hpp"

namespace bailiff {
namespace {

using namespace std::string_view_literals;
using Text = Fallible<std::string, FileError>;

Text read_bytes(const std::filesystem::path& path, std::size_t max_bytes) {
  const Descriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string bytes;
  // Or a large file would take up to three times its size while the string grows.
  if (struct stat status{}; file && fstat(file.get(), &status) == 0)
    bytes.reserve(std::min(static_cast<std::size_t>(status.st_size), max_bytes));
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-member-init): to clear it would cost more than to read a short
  // file.
  std::array<char, 65536> chunk;
  while (file) {
    const auto count = read(file.get(), chunk.data(), chunk.size());
    if (count == 0) return bytes;
    if (count < 0) break;
    if (bytes.size() + count > max_bytes) {
      return FileError{fmt::format("{}: the file is larger than {} MiB. Split it into smaller files.",
                                   path.string(), max_bytes >> 20)};
    }
    bytes.append(chunk.data(), count);
  }
  return FileError{fmt::format("{}: cannot read it: {}. Check the path.", path.string(), system_message())};
}

std::size_t line_after(std::string_view text) {
  return 1 + std::ranges::count(text, '\n');
}

FileError not_text(const std::filesystem::path& path) {
  return {
      fmt::format("{}: this is not text, as it has NUL bytes. Leave it out; or, if it is UTF-16 without a "
                  "byte order mark, pass --encoding utf-16le (or utf-16be).",
                  path.string())};
}

Text convert(const std::filesystem::path& path, std::string bytes, const std::string& encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    return FileError{
        fmt::format("--encoding {}: no such encoding. Try gbk, big5, shift_jis or windows-1252; "
                    "`iconv -l` lists them all.",
                    encoding)};
  }
  std::string text;
  std::array<char, 65536> chunk{};
  char* in = bytes.data();
  std::size_t in_left = bytes.size();
  const auto take_chunk = [&](char** from) {
    char* out = chunk.data();
    std::size_t out_left = chunk.size();
    const bool is_full = iconv(converter, from, &in_left, &out, &out_left) == SIZE_MAX && errno == E2BIG;
    text.append(chunk.data(), out);
    return is_full;
  };
  while (take_chunk(&in)) continue;
  take_chunk(nullptr);  // Some encodings hold a letter back, in case an accent follows.
  iconv_close(converter);
  if (in_left == 0 && !text::first_invalid(text)) return text;
  return FileError{
      fmt::format("{}:{}: this is not {} text. Name its real encoding with --encoding, or save it as UTF-8.",
                  path.string(), line_after(text), encoding)};
}

std::string encoding_by_mark(std::string_view bytes) {
  if (bytes.starts_with(text::byte_order_mark)) return "UTF-8";
  if (bytes.starts_with("\xFF\xFE\0\0"sv) || bytes.starts_with("\0\0\xFE\xFF"sv)) return "UTF-32";
  if (bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF")) return "UTF-16";
  return {};
}

Text decode(const std::filesystem::path& path, std::string bytes, const std::string& encoding) {
  if (const auto marked = encoding_by_mark(bytes); !marked.empty())
    return convert(path, std::move(bytes), marked);
  const auto invalid = text::first_invalid(bytes);
  // NUL and ESC betray the encodings that can pass for UTF-8.
  if (!encoding.empty() && (invalid || bytes.find_first_of("\0\x1B"sv) != std::string::npos))
    return convert(path, std::move(bytes), encoding);
  if (!invalid) return bytes;
  if (bytes.find('\0') != std::string::npos) return not_text(path);
  return FileError{
      fmt::format("{}:{}: this is not UTF-8 text. Name its encoding with --encoding (such as gbk, "
                  "big5 or windows-1252), or save it as UTF-8; if it is no text, leave it out.",
                  path.string(), line_after(std::string_view(bytes).substr(0, *invalid)))};
}

/// In place, as the file may be large.
void even_out(std::string& text) {
  if (!text.starts_with(text::byte_order_mark) && text.find('\r') == std::string::npos) return;
  std::size_t size = 0;
  for (std::size_t i = text.size() - text::without_byte_order_mark(text).size(); i < text.size(); ++i) {
    if (text[i] != '\r' || text[i + 1] != '\n') text[size++] = text[i] == '\r' ? '\n' : text[i];
  }
  text.resize(size);
}

}  // namespace

Text read_text_file(const std::filesystem::path& path, const std::string& encoding, std::size_t max_bytes) {
  // A misspelt encoding is refused even where no file needs it.
  if (auto trial = encoding.empty() ? Text("") : convert(path, "", encoding); !trial) return trial;
  auto bytes = read_bytes(path, max_bytes);
  if (!bytes) return bytes;
  auto decoded = decode(path, std::move(*bytes), encoding);
  if (!decoded) return decoded;
  if (decoded->find('\0') != std::string::npos) return not_text(path);
  even_out(*decoded);
  return decoded;
}

}  // namespace bailiff
