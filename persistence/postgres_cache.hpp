#pragma once

#include <unordered_map>

#include "messages/change.hpp"

namespace bailiff::postgres {

/// What is known of the handoffs that were last committed or read, so that the steps of a handoff's life need
/// no round trip to read it. It is right only while this process is the only writer.
class Cache {
 public:
  [[nodiscard]] const Handoff* handoff(HandoffKey key) const;
  [[nodiscard]] std::optional<HandoffKey> key_of(std::string_view id) const;
  [[nodiscard]] const Texts* texts(HandoffKey key) const;
  /// True only if no other handoff has its fingerprint.
  [[nodiscard]] bool is_alone(const Handoff& handoff) const;

  /// It takes the place of an earlier revision, or of another handoff.
  const Handoff& keep(const Handoff& handoff);
  /// These two do nothing unless the handoff is kept.
  void keep_texts(HandoffKey key, std::shared_ptr<const Texts> texts);
  void note_alone(HandoffKey key);

  /// `is_alone` counts only for a new handoff.
  void note_commit(const Change& change, bool is_alone);

 private:
  static constexpr std::size_t capacity = 4096;
  static constexpr std::size_t most_text_bytes = std::size_t{32} << 20;

  struct Slot {
    Handoff handoff;
    /// The id and the fingerprint again, for the maps below to point at.
    std::string id;
    Hash fingerprint;
    std::shared_ptr<const Texts> texts;
  };

  [[nodiscard]] Slot* slot_of(HandoffKey key) const;
  void drop_texts(Slot& slot);

  std::vector<std::unique_ptr<Slot>> slots_{capacity};
  std::unordered_map<std::string_view, HandoffKey> by_id_;
  std::unordered_map<std::string_view, HandoffKey> alone_by_fingerprint_;
  std::size_t text_bytes_ = 0;
};

}  // namespace bailiff::postgres
