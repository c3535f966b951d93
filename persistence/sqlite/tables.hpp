#pragma once

#include "persistence/sqlite/hash_index.hpp"

namespace bailiff::sqlite {

/// The tables in one SQLite file. The caller makes sure that no other process writes to it.
///
/// It uses one connection for everything: SQLite before 3.51.3 can lose a commit if one connection writes
/// while another checkpoints.
class Tables final : public state::Tables {
 public:
  enum class IfEmpty { create, refuse };

  /// Migrates the file as needed. `vfs` is the seam for a simulated disk.
  Tables(std::string path, Random& random, std::string vfs = {}, IfEmpty if_empty = IfEmpty::create);

  [[nodiscard]] const StoreIdentity& identity() const override { return identity_; }
  const JournalHead& head() override { return head_; }
  void reopen(std::optional<std::int64_t> epoch) override;
  bool is_ours() override { return database().integer("SELECT epoch FROM store") == epoch_; }
  [[nodiscard]] std::optional<std::string> write(const state::Writes& writes) override;
  void read_together(const std::function<void(bool)>& reads) override;

  std::vector<state::RecordRow> records(std::span<const state::Place> places) override;
  std::vector<std::vector<std::int64_t>> keys(std::span<const state::Probe> probes) override;
  std::map<std::string, std::string> texts(state::Place place, std::string_view first,
                                           std::string_view last) override;
  std::vector<state::MemoRow> memos(std::int64_t after, std::int64_t limit) override;
  std::vector<state::EntryRow> journal(std::optional<SubjectKey> about, std::int64_t after,
                                       std::int64_t limit) override;

  std::vector<std::string> faults() override;
  state::Compaction compact() override;

  Database& database();
  /// For the simulator, in which several servers share these tables. A close lasts until `reopen`.
  void write_under(std::int64_t epoch) { epoch_ = epoch; }
  void close();

 private:
  StoreIdentity open(const StoreIdentity& if_new);
  void end_reading();
  HashIndex& index();

  std::string path_;
  std::string vfs_;
  std::unique_ptr<Database> database_;
  std::int64_t epoch_ = 0;
  /// A compaction has failed, and the file is to be opened afresh at its next use.
  bool needs_reopening_ = false;
  JournalHead head_;
  /// None until it is needed, and after a filing that failed.
  std::optional<HashIndex> index_;
  std::int64_t data_version_ = 0;
  StoreIdentity identity_;
};

/// Writes the rows, within the caller's transaction.
void put(Database& database, HashIndex& index, const state::Writes& writes);

}  // namespace bailiff::sqlite
