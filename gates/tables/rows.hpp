#pragma once

#include "gates/tables/labels.hpp"
#include "platform/crypto.hpp"
#include "platform/spool.hpp"

namespace bailiff::gates {

/// A gate's `rows`. Each is the name of a column.
struct RowsPlan {
  std::optional<std::string> id;
  std::vector<std::string> input;
  std::optional<std::string> label;
};

/// The rows of a gate's tables, as its items. What they hold is kept out of memory.
class Rows {
 public:
  struct Found {
    std::string id;
    std::size_t line = 0;
    /// Of its input.
    Hash hash;
    Label label;
  };

  /// Adds those of one table. `query` needs no columns. It throws BadInput.
  void read(TableQuery query, const RowsPlan& plan, const LabelWords& words, bool may_lack_labels,
            const std::function<void(const Found&)>& take);

  /// The members that a judge is sent, evened.
  [[nodiscard]] json::Object input_of(std::size_t index) const { return part(2 * index); }
  // These two are empty unless all columns were asked for.
  [[nodiscard]] json::Object whole(std::size_t index) const { return part(2 * index + 1); }
  [[nodiscard]] const json::Object& columns() const { return columns_; }

 private:
  void keep(const json::Object& part);
  [[nodiscard]] json::Object part(std::size_t number) const;

  Spool parts_;
  std::vector<std::size_t> starts_{0};
  /// Only its keys count.
  json::Object columns_;
};

}  // namespace bailiff::gates
