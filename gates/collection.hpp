#pragma once

#include <deque>

#include "gates/gate_file.hpp"

namespace bailiff::gates {

/// One item: a file, a part of one, or a row.
struct Text {
  std::string name;
  /// As the runtime hashes that part of a question.
  PackedHash hash;
  std::size_t file = 0;
  std::size_t section = 0;
  /// As a section's. A row has only its line.
  std::vector<std::int64_t> lines;
  /// The command is to ask about it. The rest are there as neighbours.
  bool is_selected = true;
  /// A row's own.
  Label label;
};

/// The texts of a gate, in order. Files are read as they are needed, and only so many are kept in memory.
/// Each function throws BadInput.
class Collection {
 public:
  /// `own_files` are never among them.
  Collection(const Request& request, const TextsPlan& plan, std::vector<std::filesystem::path> own_files);

  /// Whether there are that many. It reads on until it can tell.
  bool has(std::size_t index);
  /// Those that have been read.
  [[nodiscard]] const std::vector<Text>& texts() const { return texts_; }
  /// It lasts until the next call of this or of `has`. It throws if the file has changed since it was first
  /// read.
  std::string_view words_of(std::size_t index);
  /// Null unless they are rows, which have no `words_of`.
  [[nodiscard]] const Rows* rows() const { return plan_.rows ? &rows_ : nullptr; }
  [[nodiscard]] const Spellings& file_of(const Text& text) const { return files_[text.file]; }

  /// Once all have been read: refuses an argument that names no item.
  void check_selection() const;

  /// They are those of the gate's own `from`.
  [[nodiscard]] bool is_gates_own() const { return is_gates_own_; }
  /// One file that was named, and so has no place among others.
  [[nodiscard]] bool is_bare() const { return !is_gates_own_ && !has_folder_ && texts_.size() == 1; }
  /// The command is over all of the gate's `from`.
  [[nodiscard]] bool is_all_of_gate() const {
    return is_gates_own_ && request_.arguments.empty() && is_unfiltered();
  }
  /// Whether the command is over all that is in this file, if it is there. `file` is an id.
  [[nodiscard]] bool covers(std::string_view file) const;

 private:
  /// An argument that selects among the gate's own texts.
  struct Pick {
    std::string argument;
    /// Of a file or a folder.
    std::string id;
    std::optional<std::string> heading;
    bool is_used = false;
  };

  [[nodiscard]] bool is_unfiltered() const {
    return request_.patterns.include.empty() && request_.patterns.exclude.empty();
  }
  [[nodiscard]] std::optional<Pick> pick_for(const std::string& argument, const TextsPlan& plan) const;
  void check_tables_are_meant() const;
  void read_next_file();
  void read_rows(std::size_t file);
  bool is_picked(const Spellings& file, const std::string& heading);
  const std::vector<Section>& keep(std::size_t file, std::vector<Section> sections);
  void mention(const Spellings& file, const Sections& sections) const;

  const Request& request_;
  const TextsPlan& plan_;
  bool is_gates_own_ = false;
  bool has_folder_ = false;
  std::vector<Spellings> files_;
  std::vector<Pick> picks_;
  /// The ids of the files and folders that are read whole.
  std::vector<std::string> roots_;
  std::vector<Text> texts_;
  Rows rows_;
  /// By file; empty for one that has not been read, or was let go.
  std::vector<std::vector<Section>> kept_;
  std::size_t files_read_ = 0;
  /// Those that can be read again, the oldest first.
  std::deque<std::size_t> may_let_go_;
  std::size_t kept_bytes_ = 0;
};

}  // namespace bailiff::gates
