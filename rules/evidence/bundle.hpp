#pragma once

#include "messages/change.hpp"
#include "messages/problem.hpp"
#include "platform/hash_stream.hpp"

// Evidence that can be checked with no store: handoffs with their texts, and their journal entries.
namespace bailiff::rules {

/// One handoff of a bundle. Nothing that was withheld is in it.
[[nodiscard]] json::Object bundle_item(const Dossier& dossier, const std::vector<JournalEntry>& entries);

inline constexpr std::string_view bundle_format = "bailiff-bundle-1";

/// Makes a bundle's hash from its parts, in the same memory however many they are. A head is the bundle
/// without `handoffs`, `bundle_hash` and `signature`.
class BundleHasher {
 public:
  /// Only the members that sort before `handoffs` must be known so early.
  explicit BundleHasher(const json::Object& head = {{"format", bundle_format}});

  void add(const json::Value& item);
  [[nodiscard]] Hash finish(const json::Object& head);

 private:
  HashStream stream_;
  bool has_items_ = false;
};

/// The same report as the audit of a store gives. Refuses what is not a bundle of a format that we know.
[[nodiscard]] Expected<json::Object> check_bundle(const json::Value& bundle);

}  // namespace bailiff::rules
