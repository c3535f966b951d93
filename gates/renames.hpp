#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

// Which of the texts that are there now are items that the store knows by another name. An item goes where
// its text goes, so a chapter that is renumbered keeps its past, and does not take that of its new number.
namespace bailiff::gates {

struct KnownItem {
  std::string name;
  std::string file;
  std::string text_hash;
  bool is_gone = false;
  /// The run has looked wherever it could be.
  bool was_looked_for = false;
};

struct PresentText {
  std::string_view name;
  std::string hash;
};

struct Renames {
  struct Past {
    std::optional<std::string> formerly;
    /// The item that had its name has moved.
    bool is_new = false;
  };
  /// For each present text.
  std::vector<Past> pasts;
  /// The names of the items that are no longer there.
  std::vector<std::string> gone;
};

/// `known` has the oldest first. `has_file` is asked about files that the run has not looked in.
[[nodiscard]] Renames renames_between(const std::vector<KnownItem>& known,
                                      const std::vector<PresentText>& present,
                                      const std::function<bool(const std::string&)>& has_file);

}  // namespace bailiff::gates
