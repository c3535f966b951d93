#pragma once

#include "persistence/postgres/format.hpp"

namespace bailiff::postgres {

/// The tables in the schema `bailiff` of a PostgreSQL database, which several servers may have open. Only the
/// one that has the helm writes, and only its reads are sure to be current.
///
/// A connection that is lost between writes is made again by the next `write` or `read_together`. But a
/// write that threw may still land until the epoch is raised. So take the helm again, and `reopen` with the
/// new epoch. Until then, as before the first epoch, a write throws.
class Tables final : public state::Tables {
 public:
  /// Creates the schema, or migrates it, as needed. Otherwise it only reads. Given an id, it throws
  /// OtherStore unless the database holds that store.
  Tables(std::string url, Random& random, const std::optional<std::string>& expected_id = {});

  struct OtherStore : std::exception {};

  [[nodiscard]] const StoreIdentity& identity() const override { return identity_; }
  const JournalHead& head() override;
  void reopen(std::optional<std::int64_t> epoch) override;
  bool is_ours() override;
  /// In one round trip.
  [[nodiscard]] std::optional<std::string> write(const state::Writes& writes) override;
  /// It throws if only a new epoch can make the store usable.
  void read_together(const std::function<void(bool)>& reads) override;

  std::vector<state::RecordRow> records(std::span<const state::Place> places) override;
  std::vector<std::vector<std::int64_t>> keys(std::span<const state::Probe> probes) override;
  std::map<std::string, std::string> texts(state::Place place, std::string_view first,
                                           std::string_view last) override;
  std::vector<state::MemoRow> memos(std::int64_t after, std::int64_t limit) override;
  std::vector<state::EntryRow> journal(std::optional<SubjectKey> about, std::int64_t after,
                                       std::int64_t limit) override;

  std::vector<std::string> faults() override;
  state::Compaction compact() override { return state::Compaction::not_ours; }

 private:
  [[nodiscard]] bool is_connected() const { return connection_ && connection_->is_open(); }
  Connection& connection();
  bool mend_connection();

  std::string url_;
  std::unique_ptr<Connection> connection_;
  StoreIdentity identity_;
  JournalHead head_;
  /// A filing does not move the head. Its last row is the totals, which differ each time.
  std::optional<state::RecordRow> last_filed_;
  std::optional<std::int64_t> epoch_;
  /// The length of the journal when the statements were last planned.
  std::int64_t planned_at_ = 0;
};

}  // namespace bailiff::postgres
