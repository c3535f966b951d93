#pragma once

#include "messages/handoff.hpp"

// An item is what a gate is run over, such as a chapter. Its record follows it through edits and renames.
namespace bailiff {

BOOST_DEFINE_ENUM_CLASS(Standing, pass, reject, flagged, neutral, waiting, failed, unasked)

/// What a run says of the item that it asks about.
struct ItemTerms {
  /// The set of texts that it was found in; empty for a handoff that was given whole.
  std::string source;
  /// By member of the input: its `file`, and `lines`, which pairs its lines with the file's. A neighbour that
  /// is a part of its file has its name as `item`. That of a table's row is under `text`, with its line as
  /// `row`.
  json::Object places;
  /// The name under which its text was last asked about.
  std::optional<std::string> formerly;
  /// Its name has been another item's, which has moved.
  bool is_new = false;
  /// Ask, although it may be the text of a reject that was erased before format 2.
  bool asks_erased = false;
  /// How many of the first members of its input are the same for all the gate's items.
  std::optional<std::int64_t> shared_parts;
  std::optional<Aside> aside;
  /// What a person says of it: pass or reject.
  std::optional<Standing> label;
  /// The hash of each part of its question.
  json::Object parts;
};

[[nodiscard]] inline std::optional<std::int64_t> line_of_row(const json::Object& places) {
  const json::Value* own = places.if_contains("text");
  return own != nullptr ? json::optional_integer_at(*own, "row") : std::nullopt;
}

struct Item {
  std::int64_t key = 0;
  std::int64_t revision = 0;
  std::string id;
  std::string gate;
  std::string resource_id;
  std::vector<std::string> old_names;
  std::vector<Asker> askers;
  /// The question that was last asked of it, and the handoff that stands for that.
  Hash fingerprint;
  std::string handoff_id;
  json::Object parts;
  std::string source;
  json::Object places;
  /// What made its last change of question or judge, and how it stood before that.
  std::vector<std::string> changed;
  std::optional<Standing> was;
  std::optional<Standing> label;
  bool is_gone = false;
  Hash journal_head;
};
BOOST_DESCRIBE_STRUCT(Item, (),
                      (key, revision, id, gate, resource_id, old_names, askers, fingerprint, handoff_id,
                       parts, source, places, changed, was, label, is_gone, journal_head))

/// The handoffs on one question that bear on one resource, and that a caller may read.
struct Docket {
  /// With their kin, which are here too, and without their questions.
  std::vector<Dossier> cases;
  /// How many have asked it first-hand, seen or not. See Census.
  std::int64_t askings = 0;

  [[nodiscard]] const Dossier* find(std::string_view id) const {
    const auto found =
        std::ranges::find(cases, id, [](const Dossier& one) -> std::string_view { return one.handoff.id; });
    return found != cases.end() ? &*found : nullptr;
  }
};

}  // namespace bailiff
