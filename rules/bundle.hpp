#pragma once

#include "messages/change.hpp"
#include "messages/problem.hpp"

// Evidence that can be checked with no store: handoffs with their texts, and their journal entries.
namespace bailiff::rules {

/// One handoff of a bundle. Nothing that was withheld is in it.
[[nodiscard]] json::Object bundle_item(const Dossier& dossier, const std::vector<JournalEntry>& entries);

/// Makes a bundle's hash from its parts, so that a large one need not be in memory at once.
class BundleHasher {
 public:
  void add(const json::Value& item);
  /// `head` is the bundle without `handoffs` and `bundle_hash`.
  [[nodiscard]] Hash finish(const json::Object& head) const;

 private:
  json::Array hashes_;
};

inline constexpr std::string_view bundle_format = "bailiff-bundle-1";

/// The same report as the audit of a store gives. Refuses what is not a bundle of a format that we know.
[[nodiscard]] Expected<json::Object> check_bundle(const json::Value& bundle);

}  // namespace bailiff::rules
