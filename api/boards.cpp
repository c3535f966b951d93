#include "api/boards.hpp"

#include "persistence/store.hpp"
#include "rules/authority/authority.hpp"

namespace bailiff::api {
namespace {

constexpr std::int64_t items_per_step = 200;
constexpr std::int64_t entries_per_step = 1000;
/// About how many entries take as long to follow as one item does to read.
constexpr std::int64_t entries_per_item = 8;
constexpr std::size_t most_projections = 8;

std::size_t short_hash_of(const Hash& fingerprint) {
  return std::hash<std::string_view>()(fingerprint);
}

}  // namespace

bool Projection::catch_up(Store& store, std::int64_t sequence) {
  const std::int64_t head = store.journal_head().sequence;
  const bool is_far_behind = followed_ && !unread_after_ &&
                             sequence - *followed_ > entries_per_step + entries_per_item * std::ssize(items_);
  if (!followed_ || *followed_ > head || is_far_behind) {
    *this = Projection(limits_);
    followed_ = head;
  }
  if (unread_after_ && stale_.empty()) {
    const Listed listed =
        store.list_items({.limits = limits_, .after = *unread_after_, .limit = items_per_step});
    stale_.insert(listed.keys.begin(), listed.keys.end());
    unread_after_ = listed.resume_after;
  } else if (stale_.empty() && *followed_ < sequence) {
    follow_journal(store);
  }
  for (std::int64_t left = items_per_step; left > 0 && !stale_.empty(); --left) {
    refresh(store, *stale_.begin());
    stale_.erase(stale_.begin());
  }
  return !unread_after_ && stale_.empty() && *followed_ >= std::min(sequence, head);
}

// An item's standing rests on its own record, and on the handoffs that have its question.
void Projection::follow_journal(Store& store) {
  const std::vector<JournalRow> rows = store.journal(followed_.value(), entries_per_step);
  std::set<HandoffKey> handoffs;
  for (const JournalRow& row : rows) {
    if (row.about.kind == SubjectKind::item) stale_.insert(row.about.key);
    if (row.about.kind == SubjectKind::handoff) handoffs.insert(row.about.key);
  }
  for (const HandoffKey key : handoffs) {
    const Handoff handoff = store.handoff(key);
    stir(handoff.fingerprint);
    for (const Hash& alias : handoff.filing.aliases) stir(alias);
  }
  followed_ = rows.empty() ? store.journal_head().sequence : rows.back().entry.sequence;
}

void Projection::stir(const Hash& fingerprint) {
  const std::size_t question = short_hash_of(fingerprint);
  for (auto one = by_question_.lower_bound({question, 0});
       one != by_question_.end() && one->first == question; ++one)
    stale_.insert(one->second);
}

void Projection::refresh(Store& store, std::int64_t key) {
  const Item item = store.item(key);
  const bool is_shown = !item.is_gone && rules::reaches(limits_, item.resource_id, item.askers);
  const Docket docket = is_shown ? store.docket_of(item, limits_) : Docket();
  if (const auto known = items_.extract(key)) {
    const auto& [board, place] = known.mapped();
    board->second.remove(place);
    if (board->second.is_empty()) boards_.erase(board);
  }
  if (!is_shown) return;
  rules::Cell cell = rules::cell_of(item, docket);
  const auto board = boards_.try_emplace(item.gate).first;
  items_.emplace(key, Known{board, cell.place});
  board->second.put(std::move(cell));
  const Dossier* standing = docket.find(item.handoff_id);
  by_question_.emplace(short_hash_of(standing != nullptr ? standing->handoff.fingerprint : item.fingerprint),
                       key);
}

std::shared_ptr<Projection> Boards::for_caller(const Limits& limits) {
  // Which classes a caller may work for changes nothing that it sees.
  const Limits view{{}, limits.resource_prefix, limits.session_prefix};
  const auto known = std::ranges::find(projections_, view, &Projection::limits);
  if (known != projections_.end()) {
    projections_.splice(projections_.begin(), projections_, known);
  } else {
    projections_.push_front(std::make_shared<Projection>(view));
    if (projections_.size() > most_projections) projections_.pop_back();
  }
  return projections_.front();
}

}  // namespace bailiff::api
