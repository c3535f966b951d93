#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace bailiff::gates {

/// How a pattern fits a file, from the loosest to the closest.
enum class Fit {
  none,
  /// It fits a folder that the file is in.
  folder,
  wildcard,
  /// It spells out the file's name.
  name
};

/// A file in a folder, under both of the names that a person may know it by.
struct Spellings {
  /// From the gate file's folder.
  std::string id;
  /// By way of the argument that led to it.
  std::string typed;
};

/// Whether one step of a pattern fits one name.
[[nodiscard]] bool step_fits(const std::string& pattern, const std::string& name);

/// One `include` or `exclude`. `*`, `?` and `[a-z]` stay within a name, and `**` is any number of folders.
/// It may fit the end of an id, or the whole of a path as typed.
class Pattern {
 public:
  explicit Pattern(std::string source);

  [[nodiscard]] Fit fit(const Spellings& file) const;
  [[nodiscard]] const std::string& source() const { return source_; }

 private:
  std::string source_;
  std::vector<std::string> steps_;
};

}  // namespace bailiff::gates
