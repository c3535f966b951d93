#pragma once

#include "gates/files/choice.hpp"
#include "gates/share.hpp"
#include "gates/tables/rows.hpp"
#include "gates/texts/sections.hpp"
#include "json/items.hpp"
#include "messages/caller.hpp"
#include "messages/submission.hpp"

// A gate file is a rubric and the texts to check against it, or else whole handoffs.
namespace bailiff::gates {

class Ledger;

/// What a command was given.
struct Request {
  std::filesystem::path gate_file;
  /// Files, folders and names of items, as they were typed.
  std::vector<std::string> arguments;
  Patterns patterns;
  /// Other files and folders that the command reads or writes.
  std::vector<std::filesystem::path> own_files;
  std::string encoding;
  /// In place of each gate's own.
  std::optional<std::string> session;
  /// If it is given, a permission that it has no grant for is a mistake.
  std::optional<Caller> caller;
  /// A table's columns are wanted for a report.
  bool keeps_columns = false;
  /// With no arguments there is nothing to judge, whatever texts the gate names.
  bool needs_arguments = false;
  /// Null if there is none.
  std::shared_ptr<Ledger> ledger;
  /// Is told what a person would want to know.
  std::function<void(const std::string&)> notify;
};

/// One member of `context`. It has one of the three.
struct ContextMember {
  std::string name;
  std::string file;
  std::int64_t neighbour = 0;
  bool is_name = false;
};

/// What makes a gate a template: where its texts are, and what goes with each.
struct TextsPlan {
  /// As paths from the current folder.
  std::vector<std::string> from;
  Patterns patterns;
  ReadingRules reading;
  /// If it has these, its texts are tables.
  std::optional<RowsPlan> rows;
  std::vector<ContextMember> context;
  /// The path of its `labels`, if it has any.
  std::string labels;
  LabelWords label_words;
  /// The same for gates that read the same texts alike.
  std::string key;
  /// For the lines of its fields.
  json::Item source;
};

/// Whom a question is put to beside the gate's own judge, and why.
struct AsideJudge {
  Aside aside = Aside::measure;
  std::string worker_class;
};

struct SpotCheck {
  AsideJudge judge;
  Share share;

  /// A larger share takes the same ones, and more.
  [[nodiscard]] bool takes(const Hash& fingerprint) const {
    return std::stoll(fingerprint.substr(fingerprint.size() - 15), nullptr, 16) % Share::whole < share.parts;
  }
};

struct Gate {
  /// With the defaults filled in. A template's has an empty text.
  json::Object handoff;
  std::size_t line = 0;
  /// Null for a handoff that is given whole.
  std::unique_ptr<const TextsPlan> texts;
  // As the runtime reads them in `handoff`.
  std::string name;
  std::string session_id;
  std::string resource_id;
  Hash fingerprint;
  std::int64_t priority = 0;
  std::int64_t max_question_bytes = 0;
  bool is_semantic = false;
  std::optional<SpotCheck> spot_check;
};

/// It throws BadInput with all the mistakes of the file. No text is read.
[[nodiscard]] std::vector<Gate> read_gates(const Request& request);

}  // namespace bailiff::gates
