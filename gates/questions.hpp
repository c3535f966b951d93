#pragma once

#include "gates/labels_file.hpp"
#include "gates/renames.hpp"
#include "messages/submission.hpp"

// What a gate file and its texts come to: one question for each item at each gate. Whoever reads a gate
// through this gets the same fingerprints.
namespace bailiff::gates {

struct Question {
  const Gate* gate = nullptr;
  PackedHash fingerprint;
  /// For a template, its place among the gate's texts.
  std::size_t text = 0;
  /// Null for the gate's own judge.
  const AsideJudge* aside = nullptr;
};

/// A line of a file, by its path from the current folder.
struct Location {
  std::filesystem::path file;
  std::int64_t line = 1;
};

/// It holds hashes, and reads a text again when its handoff is wanted. Each function throws BadInput.
class Questions {
 public:
  /// Reads and checks all of it, so that no mistake is met once something has been submitted.
  explicit Questions(Request request);
  Questions(const Questions&) = delete;
  Questions& operator=(const Questions&) = delete;
  ~Questions() = default;

  /// Item by item, whichever gates there are.
  [[nodiscard]] const std::vector<Question>& all() const { return questions_; }
  [[nodiscard]] const std::vector<Gate>& gates() const { return gates_; }
  [[nodiscard]] const std::string& resource_of(const Question& question) const;
  /// For messages: a text's file, or a handoff's line.
  [[nodiscard]] std::string origin_of(const Question& question) const;
  /// Where its item begins; and where one of its findings is, if that is known.
  [[nodiscard]] Location location_of(const Question& question) const;
  [[nodiscard]] Location location_of(const Question& question, const json::Value& finding) const;
  /// Every text, context and table of labels that was read.
  [[nodiscard]] std::vector<std::string> files() const;

  /// Null unless its items are rows. A question's `text` is its place there.
  [[nodiscard]] const Rows* rows_of(const Gate& gate) const;

  [[nodiscard]] Label label_of(const Question& question) const;
  /// As `LabelsFile::bind`, for a gate that has one.
  [[nodiscard]] json::Object bind_labels(const Gate& gate, const json::Value& bound);

  /// Null if there is none.
  [[nodiscard]] Ledger* ledger() const { return request_.ledger.get(); }
  [[nodiscard]] bool is_in_the_ledger(const Question& question) const;

  /// For `submit`.
  [[nodiscard]] json::Object handoff_for(const Question& question, bool asks_erased = false);
  // For `preview_standing`: what the questions of a gate share, and what each has of its own.
  [[nodiscard]] json::Object model_for(const Gate& gate) const;
  [[nodiscard]] json::Object preview_for(const Question& question, bool asks_erased = false) const;

  /// Learns which texts of a template have moved, and returns the names of its items that are gone.
  /// `for_each_known` gives it each item that `list_items` has for that gate.
  using TakeItem = std::function<void(const json::Value&)>;
  std::vector<std::string> recognise(const Gate& gate,
                                     const std::function<void(const TakeItem&)>& for_each_known);

 private:
  struct Template {
    std::shared_ptr<Collection> texts;
    /// The members of the input that all its items share, and the hash and the place of each.
    json::Object shared;
    json::Object parts;
    json::Object places;
    /// By text. Most have none.
    std::map<std::size_t, Renames::Past> pasts;
    std::optional<LabelsFile> labels;
  };

  void read_template(const Gate& gate, const std::vector<std::filesystem::path>& own_files);
  void read_shared(const Gate& gate, Template& into) const;

  Submission check_fully(const Question& question);
  void check_ledger();
  void put_in_order();
  void fill_input(json::Object& input, const Question& question);
  void for_each_neighbour(const Question& question,
                          const std::function<void(const ContextMember&, std::size_t)>& visit) const;
  [[nodiscard]] json::Object item_for(const Question& question, bool asks_erased) const;
  [[noreturn]] void refuse_at(const Gate& gate, const std::string& pointer, std::string_view message) const;

  Request request_;
  std::vector<Gate> gates_;
  std::map<const Gate*, Template> templates_;
  std::vector<Question> questions_;
};

}  // namespace bailiff::gates
