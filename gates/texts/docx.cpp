#include "gates/texts/docx.hpp"

#include <algorithm>
#include <charconv>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include <fmt/core.h>
#include <pugixml.hpp>
#include <zip.h>

#include "gates/bad_input.hpp"
#include "platform/text.hpp"

namespace bailiff::gates {
namespace {

using Node = pugi::xml_node;

constexpr std::size_t max_part_bytes = std::size_t{64} << 20;
constexpr int max_xml_depth = 200;
/// Word's level for text that is no heading.
constexpr int body_level = 9;

// Writers choose their own prefixes.
std::string_view local(std::string_view name) {
  return name.substr(name.find(':') + 1);
}

Node child(Node parent, std::string_view name) {
  return parent.find_child([name](Node one) { return local(one.name()) == name; });
}

pugi::xml_attribute attribute(Node node, std::string_view name) {
  return node.find_attribute([name](pugi::xml_attribute one) { return local(one.name()) == name; });
}

bool is_deleted(Node properties) {
  return !child(properties, "del").empty() || !child(properties, "moveFrom").empty();
}

bool is_on(Node toggle) {
  const std::string_view value = attribute(toggle, "val").value();
  return !toggle.empty() && value != "0" && value != "false" && value != "off";
}

/// Word writes an emoji or a symbol as its number.
std::string symbol_in(Node node) {
  const std::string_view digits = attribute(node, "char").value();
  std::uint32_t point = 0;
  std::from_chars(digits.begin(), digits.end(), point, 16);
  const bool is_character = point >= U' ' && point <= 0x10FFFF && (point < 0xD800 || point > 0xDFFF);
  return text::from_code_points(std::u32string(1, is_character ? point : U'\uFFFD'));
}

/// The zip file, whose parts find each other by their relationships.
class Package {
 public:
  explicit Package(std::filesystem::path file) : file_(std::move(file)) {
    int error = 0;
    zip_.reset(zip_open(file_.c_str(), ZIP_RDONLY, &error));
    if (error == ZIP_ER_NOENT || error == ZIP_ER_OPEN)
      throw BadInput(fmt::format("{}: cannot read it. Check the path.", file_.string()));
    if (!zip_) refuse("it is damaged, has a password, or is of another format");
  }

  [[noreturn]] void refuse(std::string_view cause) const {
    throw BadInput(
        fmt::format("{}: this cannot be read as a Word document, as {}. Open it, and save it again as .docx.",
                    file_.string(), cause));
  }

  /// Empty if there is none of that type.
  std::string related(const std::filesystem::path& part, std::string_view type) const {
    const std::string list = part.parent_path() / "_rels" / (part.filename().string() + ".rels");
    if (zip_name_locate(zip_.get(), list.c_str(), ZIP_FL_NOCASE) < 0) return {};
    pugi::xml_document relationships;
    for (const Node one : load(list, relationships).children()) {
      if (std::string_view(attribute(one, "Type").value()).ends_with(type))
        return (part.parent_path() / attribute(one, "Target").value()).lexically_normal().relative_path();
    }
    return {};
  }

  /// Returns its root; an empty one for no part.
  Node load(const std::string& part, pugi::xml_document& into) const {
    if (part.empty()) return {};
    zip_stat_t status;
    if (zip_stat(zip_.get(), part.c_str(), ZIP_FL_NOCASE, &status) != 0) refuse("a part of it is missing");
    if (status.size > max_part_bytes) {
      throw BadInput(
          fmt::format("{}: this Word document unpacks to more than {} MiB. Split it into smaller files.",
                      file_.string(), max_part_bytes >> 20));
    }
    const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> entry(
        zip_fopen_index(zip_.get(), status.index, 0), &zip_fclose);
    std::string bytes(status.size, '\0');
    // The read past its end checks its checksum.
    if (char beyond = 0;
        !entry || zip_fread(entry.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
        zip_fread(entry.get(), &beyond, 1) != 0 ||
        !into.load_buffer(bytes.data(), bytes.size(), pugi::parse_default | pugi::parse_ws_pcdata_single))
      refuse("it is damaged");
    return into.document_element();
  }

 private:
  std::filesystem::path file_;
  std::unique_ptr<zip_t, decltype(&zip_discard)> zip_{nullptr, &zip_discard};
};

/// A style's id is in the writer's language, but its level or its English name is always there.
class Styles {
 public:
  explicit Styles(Node root) {
    for (const Node style : root.children()) by_id_.emplace(attribute(style, "styleId").value(), style);
  }

  /// From 0.
  [[nodiscard]] int level_of(Node properties) const {
    std::optional<int> level;
    follow(properties, [&](Node own, std::string_view name) {
      if (const Node given = child(own, "outlineLvl"); !given.empty())
        level = attribute(given, "val").as_int();
      if (const std::string plain = text::replaced(text::ascii_lower(name), " ", "");
          !level && plain.size() == 8 && plain.starts_with("heading"))
        level = plain.back() - '1';
      return level.has_value();
    });
    return level >= 0 && level < body_level ? level.value_or(body_level) : body_level;
  }

  [[nodiscard]] bool is_numbered(Node properties) const {
    int list = 0;
    follow(properties, [&](Node own, std::string_view /*name*/) {
      const Node given = child(child(own, "numPr"), "numId");
      list = attribute(given, "val").as_int();
      return !given.empty();
    });
    return list != 0;
  }

 private:
  /// A paragraph's own properties, then its style's and so on, until `is_enough`.
  void follow(Node properties, const auto& is_enough) const {
    constexpr int most_bases = 20;
    if (is_enough(properties, "")) return;
    std::string_view id = attribute(child(properties, "pStyle"), "val").value();
    for (int left = most_bases; left > 0 && !id.empty(); --left) {
      const auto known = by_id_.find(id);
      const Node style = known != by_id_.end() ? known->second : Node();
      if (is_enough(child(style, "pPr"), style.empty() ? id : attribute(child(style, "name"), "val").value()))
        return;
      id = attribute(child(style, "basedOn"), "val").value();
    }
  }

  std::map<std::string_view, Node> by_id_;
};

class DocxReader {
 public:
  explicit DocxReader(const std::filesystem::path& file)
      : package_(file),
        main_(package_.related("", "/officeDocument")),
        styles_(load("/styles", styles_xml_)) {
    for (const Node note : load("/footnotes", footnotes_xml_).children())
      notes_.emplace(std::pair("footnoteReference", attribute(note, "id").value()), note);
    for (const Node note : load("/endnotes", endnotes_xml_).children())
      notes_.emplace(std::pair("endnoteReference", attribute(note, "id").value()), note);
  }

  Manuscript read() && {
    pugi::xml_document document;
    const Node body = child(package_.load(main_, document), "body");
    if (body.empty()) package_.refuse("it is of another format");
    read_blocks(body, 0, false);
    if (!words_.empty()) end_paragraph({}, false);
    if (text::first_invalid(read_.text)) package_.refuse("it is damaged");
    return std::move(read_);
  }

 private:
  Node load(std::string_view type, pugi::xml_document& into) const {
    return package_.load(package_.related(main_, type), into);
  }

  /// What is not the text as it would stand. A fallback repeats the choice before it.
  [[nodiscard]] bool is_left_out(Node node, int depth) const {
    if (depth > max_xml_depth) package_.refuse("it is nested too deeply");
    const std::string_view name = local(node.name());
    if (name == "tr") return is_deleted(child(node, "trPr"));
    if (name == "tc") return !child(child(node, "tcPr"), "cellDel").empty();
    if (name == "r") return is_on(child(child(node, "rPr"), "vanish"));
    if (name == "sdt") {
      const Node gallery = child(child(child(node, "sdtPr"), "docPartObj"), "docPartGallery");
      return std::string_view(attribute(gallery, "val").value()) == "Table of Contents";
    }
    return name == "del" || name == "moveFrom" || name == "Fallback" || name == "rt" || name.ends_with("Pr");
  }

  void read_blocks(Node parent, int depth, bool is_in_table) {
    for (const Node node : parent.children()) {
      if (is_left_out(node, depth)) continue;
      const std::string_view name = local(node.name());
      if (name == "altChunk") package_.refuse("it holds another document that Word has yet to take in");
      if (name != "p") {
        read_blocks(node, depth + 1, is_in_table || name == "tbl");
        continue;
      }
      add_words(node, depth + 1, words_);
      // With its mark deleted, it runs on into the next.
      if (const Node properties = child(node, "pPr"); !is_deleted(child(properties, "rPr")))
        end_paragraph(properties, is_in_table);
    }
  }

  void add_words(Node parent, int depth, std::string& words) {
    for (const Node node : parent.children()) {
      if (is_left_out(node, depth)) continue;
      const std::string_view name = local(node.name());
      if (name == "t") {
        words += text::replaced(node.text().get(), "\u00AD", "");
      } else if (name == "tab" || name == "ptab") {
        words += '\t';
      } else if (name == "br" || name == "cr") {
        words += '\n';
      } else if (name == "noBreakHyphen") {
        words += "\u2011";
      } else if (name == "sym" || name == "symEx") {
        words += symbol_in(node);
      } else if (name == "txbxContent") {
        add_aside("Box", node, depth);
      } else if (auto note = notes_.extract({name, attribute(node, "id").value()})) {
        add_aside("Note", note.mapped(), depth);
      } else {
        add_words(node, depth + 1, words);
        if (name == "p") words += ' ';
      }
    }
  }

  // A note has no number here, or one more in an early chapter would change all the later ones.
  void add_aside(std::string_view kind, Node holder, int depth) {
    std::string words;
    add_words(holder, depth + 1, words);
    if (!text::trimmed(words).empty()) asides_ += fmt::format("\n[{}: {}]", kind, text::trimmed(words));
  }

  void end_paragraph(Node properties, bool is_in_table) {
    std::string words = std::exchange(words_, {});
    std::ranges::replace(words, '\r', '\n');
    words.erase(0, words.find_first_not_of('\n')).erase(words.find_last_not_of('\n') + 1);
    const std::size_t line = read_.paragraphs.size();
    const int level = is_in_table ? body_level : styles_.level_of(properties);
    // An empty one is only a blank line, unless Word numbers it.
    if (level != body_level && (!text::trimmed(words).empty() || styles_.is_numbered(properties)))
      read_.headings.push_back({level + 1, line, line + 1 + std::ranges::count(words, '\n'), words});
    words.append(std::exchange(asides_, {})).append("\n");
    read_.text += words;
    read_.paragraphs.insert(read_.paragraphs.end(), std::ranges::count(words, '\n'), ++paragraph_);
  }

  Package package_;
  std::string main_;
  pugi::xml_document styles_xml_;
  pugi::xml_document footnotes_xml_;
  pugi::xml_document endnotes_xml_;
  Styles styles_;
  /// By the element that refers to one, and its id. Each is read once.
  std::map<std::pair<std::string_view, std::string_view>, Node> notes_;
  Manuscript read_;
  std::int64_t paragraph_ = 0;
  std::string words_;
  std::string asides_;
};

}  // namespace

Manuscript read_docx(const std::filesystem::path& file) {
  return DocxReader(file).read();
}

}  // namespace bailiff::gates
