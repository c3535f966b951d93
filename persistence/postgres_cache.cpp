#include "persistence/postgres_cache.hpp"

#include "persistence/rows.hpp"

namespace bailiff::postgres {
namespace {

std::size_t size_of(const Texts& texts) {
  std::size_t size = 0;
  for (const auto& [part, member] : text_parts) size += (texts.*member).size();
  return size;
}

}  // namespace

Cache::Slot* Cache::slot_of(HandoffKey key) const {
  Slot* slot = slots_[key % capacity].get();
  return slot != nullptr && slot->handoff.key == key ? slot : nullptr;
}

const Handoff* Cache::handoff(HandoffKey key) const {
  const Slot* slot = slot_of(key);
  return slot != nullptr ? &slot->handoff : nullptr;
}

std::optional<HandoffKey> Cache::key_of(std::string_view id) const {
  const auto found = by_id_.find(id);
  return found != by_id_.end() ? std::optional(found->second) : std::nullopt;
}

const Texts* Cache::texts(HandoffKey key) const {
  const Slot* slot = slot_of(key);
  return slot != nullptr ? slot->texts.get() : nullptr;
}

bool Cache::is_alone(const Handoff& handoff) const {
  const auto found = alone_by_fingerprint_.find(handoff.fingerprint);
  return found != alone_by_fingerprint_.end() && found->second == handoff.key;
}

const Handoff& Cache::keep(const Handoff& handoff) {
  if (Slot* own = slot_of(handoff.key)) return own->handoff = handoff;
  std::unique_ptr<Slot>& slot = slots_[handoff.key % capacity];
  if (slot) {
    by_id_.erase(slot->id);
    alone_by_fingerprint_.erase(slot->fingerprint);
    drop_texts(*slot);
  }
  slot = std::make_unique<Slot>(handoff, handoff.id, handoff.fingerprint);
  return slot->handoff;
}

void Cache::drop_texts(Slot& slot) {
  if (slot.texts) text_bytes_ -= size_of(*slot.texts);
  slot.texts = nullptr;
}

void Cache::keep_texts(HandoffKey key, std::shared_ptr<const Texts> texts) {
  Slot* slot = slot_of(key);
  if (slot == nullptr) return;
  drop_texts(*slot);
  if (text_bytes_ + size_of(*texts) > most_text_bytes) return;
  text_bytes_ += size_of(*texts);
  slot->texts = std::move(texts);
}

void Cache::note_alone(HandoffKey key) {
  if (const Slot* slot = slot_of(key)) alone_by_fingerprint_.emplace(slot->fingerprint, key);
}

void Cache::note_commit(const Change& change, bool is_alone) {
  const HandoffKey key = keep(change.after).key;
  if (change.after.revision == 1) {
    // Only an id that we wrote is known to be in `names`, where an audit must look for the others.
    by_id_.emplace(slot_of(key)->id, key);
    alone_by_fingerprint_.erase(change.after.fingerprint);
    if (is_alone) note_alone(key);
    return keep_texts(key, change.texts ? change.texts : std::make_shared<const Texts>());
  }
  if (change.erases_texts) return drop_texts(*slot_of(key));
  if (!change.texts || texts(key) == nullptr) return;
  const auto merged = std::make_shared<Texts>(*texts(key));
  for (const auto& [part, member] : text_parts) {
    if (const std::string& body = (*change.texts).*member; !body.empty()) (*merged).*member = body;
  }
  keep_texts(key, merged);
}

}  // namespace bailiff::postgres
