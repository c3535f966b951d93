// Commits and filing. The reads are in store_reads.cpp.

#include "persistence/store.hpp"

#include <algorithm>

#include "platform/log.hpp"
#include "state/draft.hpp"
#include "state/self_check.hpp"

namespace bailiff {

Store::Store(std::unique_ptr<state::Tables> tables, std::int64_t filing_distance)
    : tables_(std::move(tables)), filing_distance_(filing_distance) {}

Store::~Store() = default;

state::WorkingSet& Store::set() {
  // It throws if the database is out of reach, so nothing is answered from memory that may have been
  // overtaken.
  tables_->head();
  if (set_) return *set_;
  const auto damage = damage_in([this] { set_ = std::make_unique<state::WorkingSet>(*tables_); });
  if (!damage) return *set_;
  // A successor's rows would not fit our end of the journal.
  throw tables_->is_ours() ? *damage
                           : StoreError(StoreFault::unavailable, "this server is not the active one");
}

void Store::reopen(std::optional<std::int64_t> epoch) {
  set_.reset();
  tables_->reopen(epoch);
}

void Store::salvage(Losses& losses) {
  set_ = std::make_unique<state::WorkingSet>(*tables_, &losses);
}

void Store::read_together(const std::function<void()>& reads) {
  tables_->read_together([&](bool was_edited) {
    if (was_edited && set_) set_->forget_filed();
    reads();
  });
}

std::vector<CommitStatus> Store::commit(std::span<Transaction> batch) {
  const auto all_unavailable = [&] { return std::vector(batch.size(), CommitStatus::unavailable); };
  if (set_ && set_->unfiled_count() >= filing_distance_ && !file()) return all_unavailable();
  // It runs ahead of the tables, so it is put back only once they have caught up.
  std::unique_ptr<state::WorkingSet> ahead;
  std::optional<state::Draft> draft;
  read_together([&] {
    try {
      set();
      ahead = std::move(set_);
      draft = state::draft(*ahead, batch);
    } catch (const StoreError& error) {
      note_refusal(error.what());
    }
  });
  if (!draft) return all_unavailable();
  // A refusal may rest on a successor's rows.
  const bool needs_no_write = !batch.empty() &&
                              std::ranges::count(draft->statuses, CommitStatus::committed) == 0 &&
                              tables_->is_ours();
  if (!needs_no_write && !write(draft->writes)) return all_unavailable();
  set_ = std::move(ahead);
  return std::move(draft->statuses);
}

bool Store::has_unfiled() const {
  return set_ && set_->unfiled_count() > 0;
}

bool Store::file() {
  if (!has_unfiled()) return true;
  const state::Writes filing = set_->filing();
  if (!write(filing)) return false;
  set_->note_filed(filing);
  return true;
}

bool Store::write(const state::Writes& writes) {
  const auto refusal = tables_->write(writes);
  if (refusal) note_refusal(*refusal);
  if (!refusal && std::exchange(failing_, false)) log::warn("the store can be written again");
  return !refusal;
}

void Store::note_refusal(std::string_view cause) {
  if (!std::exchange(failing_, true))
    log::warn("the store cannot be written, so work is held until it can: {}", cause);
}

bool Store::is_writable() {
  if (failing_ && tables_->is_ours()) commit({});
  return !failing_ && tables_->is_ours();
}

std::vector<std::string> Store::structural_faults(bool with_sums) {
  auto faults = tables_->faults();
  if (!faults.empty()) return faults;
  // An audit starts here.
  set().forget_filed();
  return state::faults_in(set(), *tables_, with_sums);
}

}  // namespace bailiff
