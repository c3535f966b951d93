#pragma once

#include <map>

#include "messages/item.hpp"
#include "messages/name_part.hpp"

namespace bailiff::rules {

/// All that a board needs to know of one item.
struct Cell {
  /// By file in natural order, and within a file by line.
  struct Place {
    std::string file;
    std::int64_t line = 0;
    std::int64_t item = 0;

    bool operator<(const Place& other) const;
  };

  Place place;
  std::string name;
  Standing standing = Standing::unasked;
  bool is_flipped = false;
  /// Whether a person passes it, by its label or else in a spot check.
  std::optional<bool> label;
  /// If it has a label: whether each judge that has answered its question passes it.
  std::vector<std::pair<std::string, bool>> verdicts;

  /// The names of the seats on each rung; null unless a ladder is asked.
  using Ladder = std::vector<std::vector<std::string>>;
  std::shared_ptr<const Ladder> ladder;
  /// The rung that decided it, and whether that passed it.
  std::optional<std::pair<std::size_t, bool>> decision;
};

[[nodiscard]] Cell cell_of(const Item& item, const Docket& docket);

struct BoardQuery {
  std::optional<Standing> standing;
  bool only_flipped = false;
  NamePart name_part;
  bool in_book_order = false;
  std::int64_t offset = 0;
  std::int64_t limit = 0;
};

/// Where all the items of one gate stand.
class Board {
 public:
  void put(Cell cell);
  void remove(const Cell::Place& place) { cells_.erase(place); }
  [[nodiscard]] bool is_empty() const { return cells_.empty(); }

  /// `totals` and `flips`.
  [[nodiscard]] json::Object totals() const;
  /// Those, the picture of the book, and how its judges agree with people.
  [[nodiscard]] json::Object summary() const;

  struct Selection {
    std::int64_t matches = 0;
    /// The key of each item on the page, and its place in the book.
    std::vector<std::pair<std::int64_t, std::int64_t>> page;
  };
  [[nodiscard]] Selection select(const BoardQuery& query) const;

 private:
  std::map<Cell::Place, Cell> cells_;
  /// Most cells share it.
  std::shared_ptr<const Cell::Ladder> latest_ladder_;
};

}  // namespace bailiff::rules
