#pragma once

#include <list>
#include <set>
#include <unordered_map>

#include "rules/standing/board.hpp"

namespace bailiff {
class Store;
}

namespace bailiff::api {

/// The boards of all gates, as a caller with some limits sees them. It is made from the store when first
/// asked for, and then follows the journal, so a later look costs only what has changed.
/// It is touched only within reads of the store, which come between commits, so it is never ahead of the
/// disk.
class Projection {
 public:
  explicit Projection(Limits limits) : limits_(std::move(limits)) {}

  /// Does a little of the work, so that commits go on. True once it has all that was committed up to the
  /// journal's entry `sequence`.
  bool catch_up(Store& store, std::int64_t sequence);

  [[nodiscard]] const Limits& limits() const { return limits_; }
  [[nodiscard]] const std::map<std::string, rules::Board>& boards() const { return boards_; }

 private:
  struct Known {
    std::map<std::string, rules::Board>::iterator board;
    rules::Cell::Place place;
  };

  void follow_journal(Store& store);
  void stir(const Hash& fingerprint);
  void refresh(Store& store, std::int64_t key);

  Limits limits_;
  /// The entry after which changes have yet to be looked at; none until it begins.
  std::optional<std::int64_t> followed_;
  /// Where the first reading of all items goes on.
  std::optional<std::int64_t> unread_after_ = 0;
  std::set<std::int64_t> stale_;
  std::map<std::string, rules::Board> boards_;
  std::unordered_map<std::int64_t, Known> items_;
  /// A short hash of each fingerprint that an item has stood by, with that item's key.
  std::set<std::pair<std::size_t, std::int64_t>> by_question_;
};

/// The projections that were last used.
class Boards {
 public:
  [[nodiscard]] std::shared_ptr<Projection> for_caller(const Limits& limits);

 private:
  std::list<std::shared_ptr<Projection>> projections_;
};

}  // namespace bailiff::api
