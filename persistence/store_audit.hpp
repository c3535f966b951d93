#pragma once

#include "persistence/store.hpp"
#include "rules/evidence/findings.hpp"

namespace bailiff {

/// An audit in short steps, between which commits go on. Each step sees a consistent store.
class StoreAudit {
 public:
  /// Damage is noted. Any other StoreError is thrown.
  void step(Store& store);

  /// A fault that was found elsewhere.
  void note(std::string_view fault) { findings_.note(fault); }

  [[nodiscard]] bool is_over() const { return stage_ == Stage::over; }
  [[nodiscard]] json::Object report() const { return findings_.report(); }

 private:
  enum class Stage { structure, handoffs, events, sessions, tokens, budgets, items, batches, journal, over };

  void next_stage();
  void check_structure(Store& store);
  void check_handoffs(Store& store);
  void check_handoff(Store& store, const Dossier& dossier, const std::vector<JournalEntry>& entries);
  void check_events(Store& store);
  void check_sessions(Store& store);
  void check_tokens(Store& store);
  void check_budgets(Store& store);
  void check_items(Store& store);
  void check_batches(Store& store);
  void check_journal(Store& store);
  void note_all(SubjectKind kind, const std::string& id, const std::vector<std::string>& faults);
  void note_damage(const StoreError& error, const std::optional<std::string>& handoff_id);

  Stage stage_ = Stage::structure;
  HandoffKey last_key_ = 0;
  JournalHead head_;
  /// Damage that keeps the store from starting ends every stage, and is noted once.
  std::string last_obstacle_;
  rules::Findings findings_;
};

}  // namespace bailiff
