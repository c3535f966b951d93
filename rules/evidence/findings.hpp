#pragma once

#include "messages/handoff.hpp"

namespace bailiff::rules {

/// What an audit of a store or a bundle has counted and found.
class Findings {
 public:
  void note(std::string_view fault, const std::optional<std::string>& handoff_id = {});
  void count_result_and_receipts(const Handoff& handoff);
  [[nodiscard]] json::Object report() const;

  std::int64_t handoffs = 0;
  std::int64_t receipts = 0;
  std::int64_t journal_entries = 0;

 private:
  std::int64_t results_ = 0;
  std::size_t fault_count_ = 0;
  json::Array faults_;
};

}  // namespace bailiff::rules
