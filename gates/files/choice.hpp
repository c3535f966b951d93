#pragma once

#include <map>

#include "gates/files/file_kind.hpp"
#include "gates/files/pattern.hpp"

// Which files a gate is asked of. These rules touch no file.
namespace bailiff::gates {

struct Patterns {
  std::vector<Pattern> include;
  std::vector<Pattern> exclude;
};

/// What a folder's entry leads to. A link to prose within the folder counts as none.
enum class Link { none, to_outside_prose, to_other };

/// A file that was named or found, or a folder that was not entered.
struct Entry {
  Spellings spellings;
  FileKind kind = FileKind::prose;
  Link link = Link::none;
  /// As the link spells it.
  std::string target;
  /// It is an argument itself.
  bool is_named = false;
  /// A glob that spells out its ending fits it.
  bool is_globbed = false;
  /// It is in a folder that only an `include` opened.
  bool is_extra = false;
};

/// A command's patterns, and its gate file's.
class Selection {
 public:
  Selection(const Patterns& of_command, const Patterns& of_gate);

  [[nodiscard]] bool excludes(const Entry& entry) const;
  [[nodiscard]] Fit closest_include(const Entry& entry) const;
  [[nodiscard]] const std::vector<Pattern>& includes() const { return all_.include; }

 private:
  Patterns all_;
  std::vector<Pattern> typed_excludes_;
};

struct Choice {
  std::vector<const Entry*> taken;
  /// Each may be a secret or may be work, and only a person can say which.
  std::vector<const Entry*> unsettled;
  std::map<FileKind, std::size_t> left_out;
  /// Those that a pattern leaves out.
  std::size_t deselected = 0;
};

/// An `include` that fits prose narrows the choice to what the includes fit. Any other adds to the prose.
[[nodiscard]] Choice choose(const std::vector<Entry>& entries, const Selection& selection);

/// "2 hidden, 1 binary"; empty if nothing was left out.
[[nodiscard]] std::string left_out_of(const Choice& choice);

/// Names the unsettled files, and the options that settle them.
[[nodiscard]] std::string how_to_settle(const Choice& choice);

}  // namespace bailiff::gates
